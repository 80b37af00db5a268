package extract

import (
	"slices"
	"testing"
)

func TestDecidingModelsAfterTheConfigHasChanged(t *testing.T) {
	configured := []string{"main-1", "spare-1"}
	by := func(identity string, stage int, outcome Outcome) Attempt {
		return Attempt{Call: Call{Stage: stage}, ModelIdentity: identity, Outcome: outcome}
	}
	for name, c := range map[string]struct {
		attempts []Attempt
		want     []string
	}{
		"never asked":                   {nil, configured},
		"a configured model":            {[]Attempt{by("main-1", 0, Accepted)}, configured},
		"known by the start of its id":  {[]Attempt{by("main", 0, Accepted)}, configured},
		"a model that has gone":         {[]Attempt{by("old-1", 0, Accepted)}, []string{"old-1", "spare-1"}},
		"a fallback that has gone":      {[]Attempt{by("old-1", 2, Accepted)}, []string{"main-1", "old-1"}},
		"one part from the old model":   {[]Attempt{by("old-1", 0, Accepted), by("main-1", 0, Accepted)}, []string{"old-1", "spare-1"}},
		"the old model's reply was bad": {[]Attempt{by("old-1", 0, Schema), by("main-1", 0, Accepted)}, configured},
		"only the old model was asked":  {[]Attempt{by("old-1", 0, Schema)}, []string{"old-1", "spare-1"}},
	} {
		if got := (History{Attempts: c.attempts}).DecidingModels(configured); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
