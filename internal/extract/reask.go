package extract

import (
	"slices"

	"winnow/internal/llm"
	"winnow/internal/parse"
	"winnow/internal/task"
)

// A model that is shown its bad reply tends to copy it. So a re-ask asks for the failing fields alone
// if it can, and otherwise for the whole record, with the problems but without the reply. A form
// that fixes nothing is tried once more at a higher temperature, and then changed. See docs/reasks.md.

// formTries is how many patches in a row may fix nothing before the whole record is asked for.
const formTries = 2

// reask makes a call the next re-ask of a stage. It returns what the call says after the document.
//
// After calls to tools the conversation goes on unchanged, since providers
// sign their reasoning, and some refuse a user's turn after a tool's result.
func (r *reading) reask(call *CallModel, s *stage, afterTools bool) []llm.Message {
	last, fruitless := s.progress()
	call.Hotter = fruitless > 0

	var fields []string
	if !afterTools && !last.objected && !r.UsesSimpleSchema(s.index) && fruitless%(formTries+1) < formTries {
		fields = r.Version.FailingFields(last.ParsedReply)
	}
	switch failures := len(s.answers); {
	case fields != nil:
		call.Patch, call.prompt = &Patch{Of: last.N, Fields: fields}, r.Version.PatchPrompt(fields)
		return patchRequest(last, failures, call.prompt.MayBeBlank())
	case afterTools && !last.CutOff, fruitless == 0 && slices.ContainsFunc(last.Problems, needsTheReply):
		return revisionRequest(last, failures, call.HasTools())
	default:
		return freshRequest(last, failures)
	}
}

// needsTheReply reports whether a problem is in a user's words, which may mean nothing without the record.
func needsTheReply(p parse.Problem) bool { return p.Kind == task.BrokenRule }

// progress returns the answer that the next re-ask is about, and how many answers in a row have
// fixed nothing. A patch that could not be read leaves the record as it was.
func (s *stage) progress() (last *Attempt, fruitless int) {
	for i := range s.answers {
		switch a := &s.answers[i]; {
		case last == nil:
			last = a
		case a.Patch != nil && a.Candidate == nil:
			fruitless++
		case a.sentBack || a.CutOff || fixesAny(a.Problems, last.Problems):
			last, fruitless = a, 0
		default:
			last, fruitless = a, fruitless+1
		}
	}
	return last, fruitless
}

// fixesAny reports whether any earlier problem is gone. Another wrong value in the same place is the same problem.
func fixesAny(now, before []parse.Problem) bool {
	return slices.ContainsFunc(before, func(old parse.Problem) bool {
		return !slices.ContainsFunc(now, func(p parse.Problem) bool {
			return p.Kind == old.Kind && p.Path == old.Path && (p.Path != "" || p.Message == old.Message)
		})
	})
}
