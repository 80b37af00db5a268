package extract

import (
	"slices"
	"strings"

	"winnow/internal/llm"
	"winnow/internal/task"
	"winnow/internal/task/split"
)

// SettlePart is the [Call.Part] of the calls that choose a value where the parts of a document disagree.
const SettlePart = -1

func (j *job) settleReading(merged split.Merged) reading {
	return reading{
		job:   j.with(task.SettleVersion(), j.Version.SettleDocument(j.doc, merged.Disputes), j.ownHistory().ofPart(SettlePart)),
		part:  SettlePart,
		adapt: func(s Step) Step { return adaptSettle(s, merged) },
	}
}

// adaptSettle turns a step of the reading that settles the parts into a step of the whole job.
func adaptSettle(step Step, merged split.Merged) Step {
	if call, ok := step.(CallModel); ok {
		// The question cannot be worked out from the document later, so it moves to the tail, which is stored.
		if !call.OmitsDocument {
			call.Tail = slices.Insert(call.Tail, 0, llm.Message{Role: llm.User, Content: call.message})
		}
		call.message = ""
		if call.Purpose == First {
			call.Purpose = Settle
		}
		return call
	}

	end, ok := step.(End)
	if !ok || end.Status != Rejected {
		return step
	}
	var paths []string
	end.Problems = task.DisputeProblems(merged)
	for _, dispute := range merged.Disputes {
		paths = append(paths, dispute.Path)
	}
	end = labelReject(end, "the parts disagree on "+strings.Join(paths, ", ")).(End)
	end.Candidate = merged.Record
	return end
}
