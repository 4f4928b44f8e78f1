package server

import (
	"net/http"

	"github.com/thimble/thimble/model"
)

func (s *Server) modelCard() map[string]any {
	return map[string]any{"id": s.options.Name, "object": "model", "created": s.started.Unix(), "owned_by": "thimble", "thimble": s.model.Info()}
}

func (s *Server) listModels(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, http.StatusOK, map[string]any{"object": "list", "data": []any{s.modelCard()}})
}

func (s *Server) showModel(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, http.StatusOK, s.modelCard())
}

// checkModel refuses a request for another of Thimble's models. Foreign names pass, since many
// clients have one built in; every answer names the model that gave it.
func (s *Server) checkModel(name string) error {
	switch family := model.Family(name); family {
	case model.Smol, model.Needle2, model.Needle3:
		if name != s.options.Name && family != s.model.Info().Family {
			return fail(http.StatusNotFound, "model_not_found", "this server runs %s, not %s", s.options.Name, name)
		}
	}
	return nil
}
