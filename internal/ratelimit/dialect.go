package ratelimit

import (
	"cmp"
	"fmt"

	"winnow/internal/llm"
)

// dialects remembers the way of asking that an endpoint accepts.
type dialects struct {
	model string
	// fixedMode and fixedCap are the user's settings; "" leaves the choice to us.
	fixedMode llm.Mode
	fixedCap  llm.Parameter

	modes           map[string]llm.Mode // by shape, once the strongest was refused
	swappedCap      bool
	omitTemperature bool
}

func newDialects(model string, mode llm.Mode, capField llm.Parameter) dialects {
	return dialects{model: model, fixedMode: mode, fixedCap: capField, modes: map[string]llm.Mode{}}
}

func (d *dialects) current(call Call) llm.Dialect {
	strongest := llm.JSONSchema
	if call.HasTools {
		strongest = llm.Tool // many servers never call a tool while a response format binds them
	}
	capField := cmp.Or(d.fixedCap, llm.ParamMaxTokens)
	if d.swappedCap {
		capField = llm.ParamMaxCompletionTokens
	}
	return llm.Dialect{
		Mode:            cmp.Or(d.fixedMode, d.modes[call.Shape], strongest),
		CapField:        capField,
		OmitTemperature: d.omitTemperature,
	}
}

// adapt takes the refusal of a call that was sent in the given dialect. It returns
// the change that it made or, if none is left to make, the setting to change.
// Both are "" when the dialect has moved on since the call started.
func (d *dialects) adapt(call Call, sent llm.Dialect, f *llm.Failure) (change, deadEnd string) {
	if sent != d.current(call) {
		return "", ""
	}
	switch f.Parameter {
	case llm.ParamOutput:
		if next := weaker(sent.Mode); d.fixedMode == "" && next != "" {
			d.modes[call.Shape] = next
			return fmt.Sprintf("output %s in place of %s", next, sent.Mode), ""
		}
		if call.HasTools && sent.Mode == llm.Text {
			return "", d.refusal(f, "tools", "make models.%s a model that calls tools")
		}
		if d.fixedMode != "" {
			return "", d.refusal(f, "output "+string(sent.Mode), "set models.%s.output to auto or another mode")
		}
	case llm.ParamMaxTokens, llm.ParamMaxCompletionTokens:
		if d.fixedCap == "" && !d.swappedCap {
			d.swappedCap = true
			return "max_completion_tokens in place of max_tokens", ""
		}
		return "", d.refusal(f, string(sent.CapField), "change models.%s.max_tokens_field")
	case llm.ParamOutputCap:
		return "", d.refusal(f, "so large an output cap", "lower models.%s.max_output_tokens")
	case llm.ParamTemperature:
		if !d.omitTemperature {
			d.omitTemperature = true
			return "no temperature", ""
		}
	}
	return "", d.refusal(f, "a parameter", "remove it from models.%s")
}

func (d *dialects) refusal(f *llm.Failure, what, fix string) string {
	return fmt.Sprintf("the endpoint refuses %s (%s): %s in winnow.yaml", what, cause(f), fmt.Sprintf(fix, d.model))
}

// weaker is the mode to try when one is refused, or "" after the last.
func weaker(m llm.Mode) llm.Mode {
	switch m {
	case llm.JSONSchema:
		return llm.JSONObject
	case llm.JSONObject:
		return llm.Tool
	case llm.Tool:
		return llm.Text
	default:
		return ""
	}
}
