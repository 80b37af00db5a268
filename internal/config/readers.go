package config

import (
	"maps"
	"slices"

	"winnow/internal/task"
)

func (t *taskDraft) readReaders(v value) {
	for _, item := range v.items() {
		model := namedModel(item)
		if model.Name != "" && slices.ContainsFunc(t.readers.Models, func(m task.Model) bool { return m.Name == model.Name }) {
			item.failf("%s is listed twice; for one more reading by the same model, give it a second name under `models`", model.Name)
		}
		t.readers.Models = append(t.readers.Models, model)
	}
}

// checkReaders gives the policy its readers, and checks them against the task's other keys.
func (t *taskDraft) checkReaders(v value) {
	if t.readers.Models == nil {
		if t.readers.TieBreak != nil {
			v.at("tiebreak").failf("it reads only where readings differ, so the task needs `readers` too")
		}
		return
	}
	t.Policy.Readers = new(t.readers)

	if t.definition.AskPerson {
		v.at("readers").failf("a task cannot have both readers and ask_person, since each reader would put its own questions")
	}
	for _, name := range slices.Sorted(maps.Keys(t.Policy.Tools)) {
		if tool := t.Policy.Tools[name]; !tool.Safe || tool.Approval {
			v.at("readers").failf("each reader calls tools for itself, so the tool %s must have `safe: true`, and no `approval`", name)
		}
	}
	if limit, readings := t.Policy.Limits.LifetimeCalls, len(t.Policy.Readings()); 0 < limit && limit < readings {
		v.at("limits").at("lifetime").at("calls").failf("it counts the calls of all readings, so it must be at least %d", readings)
	}
}
