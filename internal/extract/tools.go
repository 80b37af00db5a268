package extract

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
	"winnow/internal/task"
)

// ResultTooLarge begins the error of a tool call whose result was not kept.
const ResultTooLarge = "the call ran, but its result is larger than the limit"

// maxInterruptions bounds the repeats of a safe call, which may be what crashes its workers.
const maxInterruptions = 5

// nextToolStep is the next step for the tool calls of the latest reply, or nil once all have a result.
// The calls run one at a time, in the model's order.
func (r *reading) nextToolStep() Step {
	for _, c := range lastOrZero(r.toolReplies).calls {
		if _, step := r.resolve(c); step != nil {
			return step
		}
	}
	return nil
}

// resolve returns what the model is told about a call, or else the next step towards that.
func (r *reading) resolve(c toolCall) (string, Step) {
	own := lists.Filter(r.history.Events, func(e Event) bool { return e.isAboutToolCall() && e.Attempt == c.attempt && e.Slot == c.slot })
	switch {
	case c.fault != "":
		return "Error: " + c.fault, nil
	case c.overLimit && len(own) == 0:
		return "Not run: this document has reached its limit of tool calls. Call no more tools, and answer now with what you have.", nil
	}
	var notice string
	for _, e := range own {
		if e.Result == Edited {
			c.arguments, notice = e.Output, "A person changed the arguments to "+e.Output+"\n"
		}
	}
	result, step := r.resolveFrom(c, own)
	return notice + result, step
}

// resolveFrom continues resolve from the latest of a call's own events.
func (r *reading) resolveFrom(c toolCall, own []Event) (string, Step) {
	tool, _ := r.Tool(c.Name)
	last := lastOrZero(own)
	switch last.Result {
	case Good:
		return last.Output, nil
	case Objected:
		return "Error: " + last.Output, nil
	case Denied:
		return strings.TrimSpace("A person has declined this. Do not ask again. " + last.Output), nil
	case Replied:
		return "A person answers: " + last.Output, nil
	case Unanswered:
		return "", AwaitPerson{last}
	case Failed:
		if !tool.Safe || countOf(own, Failed) >= tool.Backoff.Tries {
			return "Error: " + last.Output, nil
		}
	}

	alike := r.sameCalls(c)
	if i := slices.IndexFunc(alike, Event.isReusableResult); i >= 0 {
		return r.resolveFrom(c, alike[i:i+1])
	}
	inDoubt := slices.ContainsFunc(alike, Event.mayHaveRun) && slices.Contains([]Result{"", Lost, InFlight}, last.Result)
	switch {
	case c.Name == task.AskPerson:
		question := jsonvalue.Find(jsonvalue.Members(json.RawMessage(c.arguments)), "question")
		return "", c.awaitPerson(QuestionEvent, jsonvalue.Text(question), "")
	case inDoubt && !tool.Safe:
		const prompt = "A call to %s gave no result, and it may or may not have run. Approve to send it again, or reply with its result."
		return "", c.awaitPerson(InterruptionEvent, fmt.Sprintf(prompt, c.Name), tool.Parameters.Text())
	case len(own) == 0 && tool.Approval:
		return "", c.awaitPerson(ApprovalEvent, fmt.Sprintf("May %s run with these arguments?", c.Name), tool.Parameters.Text())
	case tool.Safe && countOf(own, Lost) >= maxInterruptions:
		return fmt.Sprintf("Error: the call was interrupted %d times", maxInterruptions), nil
	default:
		return "", r.now.callTool(c.Name, c.event(ToolEvent), own, tool.Backoff)
	}
}

// sameCalls lists the events of all rounds that have the same tool and arguments as a call.
func (r *reading) sameCalls(c toolCall) []Event {
	return lists.Filter(slices.Concat(r.history.EarlierEvents, r.history.Events), func(e Event) bool {
		return e.isAboutToolCall() && e.Name == c.Name && jsonvalue.Equal(json.RawMessage(e.Input), json.RawMessage(c.arguments))
	})
}

func (e Event) isAboutToolCall() bool {
	return e.Kind == ToolEvent || e.Kind == ApprovalEvent || e.Kind == InterruptionEvent || e.Kind == QuestionEvent
}

// isReusableResult reports whether an event about a call has an answer that need never be fetched again.
func (e Event) isReusableResult() bool { return e.Result == Good || e.Result == Replied }

// mayHaveRun reports whether a call that has left no result could still have had its effect.
func (e Event) mayHaveRun() bool {
	return e.Result == Lost || e.Result == InFlight || e.Result == Failed || e.Result == Objected && strings.HasPrefix(e.Output, ResultTooLarge)
}

func (c toolCall) event(kind EventKind) Event {
	return Event{Kind: kind, Attempt: c.attempt, Slot: c.slot, Name: c.Name, Input: c.arguments}
}

func (c toolCall) awaitPerson(kind EventKind, prompt, parameters string) AwaitPerson {
	e := c.event(kind)
	e.Prompt, e.Schema = prompt, parameters
	return AwaitPerson{e}
}
