package schema

// Holder lets a public type carry its compiled schema to the runtime without showing it to users:
// tools.Tool embeds one, and Of and DeclarationOf read it.
type Holder struct {
	schema      *Schema
	declaration Value
}

type holding interface{ held() *Holder }

func (h *Holder) held() *Holder { return h }

// Hold returns a Holder of a tool's parameters and of its whole declaration.
func Hold(parameters *Schema, declaration Value) Holder { return Holder{parameters, declaration} }

// Of returns the compiled parameters of a *tools.Tool.
func Of(tool holding) *Schema { return tool.held().schema }

// DeclarationOf returns a *tools.Tool as a bare object in the caller's key order, with "name", and "description" and
// "parameters" if it has them. Wrappers and the keys that only the runtime reads are gone, and type aliases are rewritten.
func DeclarationOf(tool holding) Value { return tool.held().declaration }
