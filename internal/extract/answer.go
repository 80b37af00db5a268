package extract

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"winnow/internal/task"
	"winnow/internal/task/schema"
)

// Answers lists the ways in which a person can answer a kind of event.
func (k EventKind) Answers() []Result {
	switch k {
	case QuestionEvent:
		return []Result{Replied, Denied}
	case ResendEvent:
		return []Result{Approved, Denied}
	default:
		return []Result{Approved, Edited, Replied, Denied}
	}
}

// Answered returns a waiting event with a person's answer, or says why the event cannot take that answer.
// text is the edit, the reply or an optional reason. An edited record is not checked here: see [task.Version.CheckCorrection].
func (e Event) Answered(result Result, text, by string) (Event, error) {
	e.Result, e.Output, e.By = result, strings.TrimSpace(text), by
	switch {
	case e.Kind == ResendEvent && !slices.Contains(e.Kind.Answers(), result):
		return e, errors.New("it waits to be sent again: approve that, or refuse")
	case !slices.Contains(e.Kind.Answers(), result):
		return e, fmt.Errorf("a %s cannot be %s: reply to it, or refuse", e.Kind, result)
	case e.Output == "" && (result == Replied || result == Edited):
		return e, errors.New("the answer is empty")
	case result != Edited || e.Kind == ReviewEvent:
		return e, nil
	}
	parameters, err := schema.Compile([]byte(e.Schema), nil)
	if err != nil {
		return e, err
	}
	var fault string
	if e.Output, _, fault = task.CheckArguments(text, parameters, true); fault != "" {
		return e, errors.New(fault)
	}
	return e, nil
}
