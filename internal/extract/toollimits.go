package extract

import (
	"fmt"
	"slices"

	"winnow/internal/task"
)

// toolTally counts calls to tools, by name and under "" for all.
type toolTally struct{ round, earlier map[string]int }

func newToolTally(earlier []Event) toolTally {
	t := toolTally{map[string]int{}, map[string]int{}}
	seen := map[[2]int]bool{}
	for _, e := range earlier {
		if call := [2]int{e.Attempt, e.Slot}; e.isAboutACall() && !seen[call] {
			seen[call] = true
			t.earlier[""]++
			t.earlier[e.Name]++
		}
	}
	return t
}

// admit counts a call, or names the limit that it would pass.
func (t toolTally) admit(name string, limits task.Limits) string {
	for _, l := range []struct {
		key        string
		used, most int
	}{
		{"tool_calls", t.round[""], limits.Tools.All},
		{"per_tool." + name, t.round[name], limits.Tools.Each[name]},
		{"lifetime.tool_calls", t.round[""] + t.earlier[""], limits.LifetimeTools.All},
		{"lifetime.per_tool." + name, t.round[name] + t.earlier[name], limits.LifetimeTools.Each[name]},
	} {
		if l.most > 0 && l.used >= l.most {
			return fmt.Sprintf("the limit of %s (limits.%s)", count(l.most, "tool call"), l.key)
		}
	}
	t.round[""]++
	t.round[name]++
	return ""
}

func (t turn) limit() string {
	for _, c := range t.calls {
		if c.limit != "" {
			return c.limit
		}
	}
	return ""
}

// reachedToolLimit is the index of the turn at which the model was told to finish with what it has, or -1.
func (j job) reachedToolLimit() int {
	return slices.IndexFunc(j.turns, func(t turn) bool { return t.limit() != "" })
}

// ignoredToolLimit names the limit, if the model has called tools again since it was told.
func (j job) ignoredToolLimit() string {
	if i := j.reachedToolLimit(); 0 <= i && i < len(j.turns)-1 {
		return j.turns[i].limit()
	}
	return ""
}
