package extract

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/task"
)

// ResultTooLarge begins the error of a call whose result was not kept.
const ResultTooLarge = "the call ran, but its result is larger than the limit"

// mostLosses ends the repeats of a safe call that may be what kills its workers.
const mostLosses = 5

// nextToolStep is what the latest turn needs before its model can be asked again, or nil.
// Its calls go one at a time, in the model's order.
func (j job) nextToolStep() Step {
	if len(j.turns) == 0 {
		return nil
	}
	for _, c := range j.turns[len(j.turns)-1].calls {
		if _, step := j.resolve(c); step != nil {
			return step
		}
	}
	return nil
}

// resolve returns what the model is told of a call, or else the step towards that.
func (j job) resolve(c toolCall) (string, Step) {
	own := filter(j.history.Events, func(e Event) bool { return e.isAboutACall() && e.Attempt == c.attempt && e.Slot == c.slot })
	switch {
	case c.fault != "":
		return "Error: " + c.fault, nil
	case c.limit != "" && len(own) == 0:
		return "Not run: this document has reached its limit of tool calls. Call no more tools, and answer now with what you have.", nil
	}
	var notice string
	for _, e := range own {
		if e.Result == Edited {
			c.arguments, notice = e.Output, "A person changed the arguments to "+e.Output+"\n"
		}
	}
	result, step := j.follow(c, own)
	return notice + result, step
}

// follow takes a call on from the latest of its own events.
func (j job) follow(c toolCall, own []Event) (string, Step) {
	tool, _ := j.Tool(c.Name)
	var last Event
	if len(own) > 0 {
		last = own[len(own)-1]
	}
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

	alike := j.callsLike(c)
	if i := slices.IndexFunc(alike, Event.isAResult); i >= 0 {
		return j.follow(c, alike[i:i+1])
	}
	mayHaveRun := slices.ContainsFunc(alike, Event.mayHaveActed) && slices.Contains([]Result{"", Lost, InFlight}, last.Result)
	switch {
	case c.Name == task.AskPerson:
		question := jsonvalue.Find(jsonvalue.Members(json.RawMessage(c.arguments)), "question")
		return "", c.await(QuestionEvent, jsonvalue.Text(question), "")
	case mayHaveRun && !tool.Safe:
		const prompt = "A call to %s gave no result, and it may or may not have run. Approve to send it again, or reply with its result."
		return "", c.await(InterruptionEvent, fmt.Sprintf(prompt, c.Name), tool.Parameters.Text())
	case len(own) == 0 && tool.Approval:
		return "", c.await(ApprovalEvent, fmt.Sprintf("May %s run with these arguments?", c.Name), tool.Parameters.Text())
	case tool.Safe && countOf(own, Lost) >= mostLosses:
		return fmt.Sprintf("Error: the call was interrupted %d times", mostLosses), nil
	default:
		return "", j.now.invoke(c.Name, c.event(ToolEvent), own, tool.Backoff)
	}
}

// callsLike lists the events of the job's whole life that have a call's tool and arguments.
func (j job) callsLike(c toolCall) []Event {
	return filter(slices.Concat(j.history.EarlierEvents, j.history.Events), func(e Event) bool {
		return e.isAboutACall() && e.Name == c.Name && jsonvalue.Equal(json.RawMessage(e.Input), json.RawMessage(c.arguments))
	})
}

func (e Event) isAboutACall() bool {
	return e.Kind == ToolEvent || e.Kind == ApprovalEvent || e.Kind == InterruptionEvent || e.Kind == QuestionEvent
}

// isAResult reports whether an event about a call has an answer that need never be fetched again.
func (e Event) isAResult() bool { return e.Result == Good || e.Result == Replied }

// mayHaveActed reports whether a call that has left no result could still have had its effect.
func (e Event) mayHaveActed() bool {
	return e.Result == Lost || e.Result == InFlight || e.Result == Failed || e.Result == Objected && strings.HasPrefix(e.Output, ResultTooLarge)
}

func (c toolCall) event(kind EventKind) Event {
	return Event{Kind: kind, Attempt: c.attempt, Slot: c.slot, Name: c.Name, Input: c.arguments}
}

func (c toolCall) await(kind EventKind, prompt, parameters string) AwaitPerson {
	e := c.event(kind)
	e.Prompt, e.Schema = prompt, parameters
	return AwaitPerson{e}
}
