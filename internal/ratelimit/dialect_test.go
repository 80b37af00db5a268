package ratelimit

import (
	"testing"

	"winnow/internal/llm"
)

func TestOutputModeStepsDownForEachShape(t *testing.T) {
	withGate(t, Settings{}, func(t *testing.T, r *harness) {
		for _, want := range []llm.Mode{llm.JSONSchema, llm.JSONObject, llm.Tool, llm.Text} {
			if other := r.acquire(Call{Shape: "b"}); other.Dialect.Mode != llm.JSONSchema {
				t.Errorf("another shape has the mode %s", other.Dialect.Mode)
			}
			first, second := r.acquire(Call{Shape: "a"}), r.acquire(Call{Shape: "a"})
			if first.Dialect.Mode != want {
				t.Fatalf("got %s, want %s", first.Dialect.Mode, want)
			}
			first.Finish(unsupported(llm.ParamOutput))
			second.Finish(unsupported(llm.ParamOutput))
		}
		r.want(true, true, "models.main")
		r.wantLogged(3, "adapted")
	})
}

func TestAdaptationsAddUp(t *testing.T) {
	withGate(t, Settings{}, func(t *testing.T, r *harness) {
		r.call(1, unsupported(llm.ParamCapField))
		r.call(1, unsupported(llm.ParamTemperature))
		want := llm.Dialect{Mode: llm.JSONSchema, CapField: "new_cap", OmitTemperature: true}
		if got := r.acquire(Call{}).Dialect; got != want {
			t.Errorf("got %+v", got)
		}
		r.want(false, false, "")
	})
}

func TestDeadEndNamesTheSetting(t *testing.T) {
	for name, c := range map[string]struct {
		settings Settings
		refused  llm.Parameter
		times    int
		want     string
	}{
		"fixed mode":        {Settings{Output: llm.Tool}, llm.ParamOutput, 1, "models.main.output"},
		"fixed cap field":   {Settings{CapField: "old_cap"}, llm.ParamCapField, 1, "models.main.max_tokens_field"},
		"both cap fields":   {Settings{}, llm.ParamCapField, 2, "models.main.max_tokens_field"},
		"cap too large":     {Settings{}, llm.ParamOutputCap, 1, "lower models.main.max_output_tokens"},
		"temperature twice": {Settings{}, llm.ParamTemperature, 2, "remove it from models.main"},
		"unknown parameter": {Settings{}, "", 1, "remove it from models.main"},
	} {
		t.Run(name, func(t *testing.T) {
			withGate(t, c.settings, func(_ *testing.T, r *harness) {
				r.call(c.times, unsupported(c.refused))
				r.want(true, true, c.want)
			})
		})
	}
}

func TestACallWithToolsStepsThroughItsOwnModes(t *testing.T) {
	withGate(t, Settings{}, func(t *testing.T, r *harness) {
		for _, want := range []llm.Mode{llm.Tool, llm.Text} {
			permit := r.acquire(Call{HasTools: true})
			if permit.Dialect.Mode != want {
				t.Fatalf("got %s, want %s", permit.Dialect.Mode, want)
			}
			permit.Finish(unsupported(llm.ParamOutput))
		}
		r.want(true, true, "a model that calls tools")
	})
}
