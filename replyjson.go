package thimble

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/thimble/thimble/internal/jsonout"
	"github.com/thimble/thimble/internal/peak"
)

type wireReply struct {
	Type       string          `json:"type"`
	Success    bool            `json:"success"`
	Error      *string         `json:"error"`
	ErrorCode  *string         `json:"error_code"`
	Reason     *string         `json:"reason"`
	Calls      []Call          `json:"function_calls"`
	Suppressed []Withheld      `json:"suppressed_calls"`
	Reasoning  *string         `json:"reasoning"`
	Confidence float64         `json:"confidence"`
	PrefillTPS float64         `json:"prefill_tps"`
	DecodeTPS  float64         `json:"decode_tps"`
	PeakRAM    float64         `json:"peak_ram_mb"`
	Validation *wireValidation `json:"validation,omitempty"`
	Results    []Result        `json:"results,omitempty"`

	Text       string   `json:"text,omitempty"`
	Raw        string   `json:"raw,omitempty"`
	Offered    []Match  `json:"offered"`
	NoToolNear bool     `json:"no_tool_near"`
	Unused     []string `json:"unused"`
	StepLimit  bool     `json:"step_limit,omitempty"`
	Usage      Usage    `json:"usage"`
	Timings    Timings  `json:"timings"`
}

type wireValidation struct {
	Ungrounded []string `json:"ungrounded"`
	Negation   bool     `json:"negation"`
}

// MarshalJSON writes the fields of Needle's reply, in its order, and then ours.
func (r Reply) MarshalJSON() ([]byte, error) {
	w := wireReply{
		Type: "call", Success: r.failure == nil,
		Calls: orEmpty(r.Calls), Suppressed: orEmpty(r.Withheld), Results: r.Results,
		Reasoning: orNull(r.Reasoning), Confidence: jsonout.Round(r.Confidence, 4),
		PrefillTPS: rate(r.Usage.PromptTokens, r.Timings.Prefill),
		DecodeTPS:  rate(r.Usage.AnswerTokens, r.Timings.Decode),
		PeakRAM:    jsonout.Round(peak.MB(), 1),
		Text:       r.Text, Raw: r.Raw, Offered: orEmpty(r.Offered), NoToolNear: r.NoToolNear,
		Unused: orEmpty(r.Unused), StepLimit: r.StepLimit, Usage: r.Usage, Timings: r.Timings,
	}
	if r.Responded {
		w.Type = "respond"
	}
	if len(r.Calls)+len(r.Withheld) > 0 {
		w.Validation = &wireValidation{orEmpty(r.Ungrounded), r.Negated}
	}
	if r.failure != nil {
		code, reason := classify(r.failure)
		w.Error, w.ErrorCode, w.Reason = new(r.failure.Error()), &code, &reason
	}
	return marshal(w)
}

func classify(err error) (code, reason string) {
	if input, ok := errors.AsType[*InputError](err); ok {
		return input.Code, "invalid_input"
	}
	switch {
	case errors.Is(err, ErrTruncated):
		code = "truncated"
	case errors.Is(err, ErrMalformed):
		code = "malformed"
	case errors.Is(err, ErrClosed):
		code = "closed"
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		code = "cancelled"
	default:
		code = "internal"
	}
	return code, "runtime_failure"
}

// MarshalJSON writes the tool's value, or {"error":...}, which is also what the model is shown.
func (r Result) MarshalJSON() ([]byte, error) {
	if r.Err != nil {
		return marshal(struct {
			Error string `json:"error"`
		}{r.Err.Error()})
	}
	return r.Value.MarshalJSON()
}

// MarshalJSON writes milliseconds.
func (t Timings) MarshalJSON() ([]byte, error) {
	ms := func(d time.Duration) float64 { return jsonout.Round(d.Seconds()*1000, 2) }
	return marshal(struct {
		Wait    float64 `json:"wait_ms"`
		Pin     float64 `json:"pin_ms"`
		Rank    float64 `json:"rank_ms"`
		Prefill float64 `json:"prefill_ms"`
		Decode  float64 `json:"decode_ms"`
		Tools   float64 `json:"tools_ms"`
	}{ms(t.Wait), ms(t.Pin), ms(t.Rank), ms(t.Prefill), ms(t.Decode), ms(t.Tools)})
}

// marshal is json.Marshal without HTML escapes.
func marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	if err := jsonout.Write(&out, value); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), nil
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func rate(tokens int, took time.Duration) float64 {
	if took <= 0 {
		return 0
	}
	return jsonout.Round(float64(tokens)/took.Seconds(), 1)
}
