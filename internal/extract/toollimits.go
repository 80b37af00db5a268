package extract

import (
	"fmt"
	"slices"

	"winnow/internal/task"
)

// toolCounter counts calls to tools, by name and under "" for all.
type toolCounter struct{ round, earlier map[string]int }

func newToolCounter(earlier []Event) toolCounter {
	t := toolCounter{map[string]int{}, map[string]int{}}
	seen := map[[2]int]bool{}
	for _, e := range earlier {
		if call := [2]int{e.Attempt, e.Slot}; e.isAboutToolCall() && !seen[call] {
			seen[call] = true
			t.earlier[""]++
			t.earlier[e.Name]++
		}
	}
	return t
}

// admit counts a call, or names the limit that it would pass.
func (t toolCounter) admit(name string, limits task.Limits) string {
	for _, l := range []struct {
		key        string
		used, most int
	}{
		{"tool_calls", t.round[""], limits.Tools.All},
		{"per_tool." + name, t.round[name], limits.Tools.Each[name]},
		{"lifetime.tool_calls", t.round[""] + t.earlier[""], limits.LifetimeTools.All},
		{"lifetime.per_tool." + name, t.round[name] + t.earlier[name], limits.LifetimeTools.Each[name]},
	} {
		if reached(l.used, l.most) {
			return fmt.Sprintf("the limit of %s (limits.%s)", plural(l.most, "tool call"), l.key)
		}
	}
	t.round[""]++
	t.round[name]++
	return ""
}

// firstOverToolLimit is the index of the first reply with a call that is over a limit, or -1.
// From then on, the model is told to answer with what it has.
func (r *reading) firstOverToolLimit() int {
	return slices.IndexFunc(r.toolReplies, func(t toolReply) bool { return t.limit != "" })
}

// ignoredToolLimit names the limit, if the model has called tools again since it was told.
func (r *reading) ignoredToolLimit() string {
	if i := r.firstOverToolLimit(); 0 <= i && i < len(r.toolReplies)-1 {
		return r.toolReplies[i].limit
	}
	return ""
}
