package extract

import (
	"slices"
	"strings"

	"winnow/internal/llm"
	"winnow/internal/parse"
	"winnow/internal/task"
	"winnow/internal/task/split"
)

// TieBreakPart is the Part of the calls that choose among the values that parts dispute.
const TieBreakPart = -1

func tieBreak(t task.Task, doc task.Document, merged split.Merged, attempts []Attempt) reading {
	return reading{
		Task: task.Task{Version: task.TieBreakVersion(), Policy: t.Policy}, part: TieBreakPart, doc: t.Version.TieBreakDocument(doc, merged.Disputes), history: History{Attempts: attempts},
		adapt: func(s Step) Step { return unsettled(s, merged) },
	}
}

// unsettled makes a step of the settling call the document's.
func unsettled(step Step, merged split.Merged) Step {
	var (
		paths    []string
		problems []parse.Problem
	)
	for _, dispute := range merged.Disputes {
		paths = append(paths, dispute.Path)
		problems = append(problems, parse.Problem{Kind: parse.Schema, Path: dispute.Path, Message: "expected one value, and the document's parts give several"})
	}
	switch step := nameReject(step, "the parts disagree on "+strings.Join(paths, ", ")).(type) {
	case CallModel:
		// The question goes in the tail, which is stored, since it cannot be worked out from the document.
		if !step.OmitsDocument {
			step.Tail = slices.Insert(step.Tail, 0, llm.Message{Role: llm.User, Content: step.message})
		}
		if step.message = ""; step.Purpose == First {
			step.Purpose = TieBreak
		}
		return step
	case End:
		if step.Status == Rejected {
			step.Problems, step.Candidate = problems, merged.Record
		}
		return step
	default:
		return step
	}
}
