package extract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/llm"
	"winnow/internal/task"
)

// turn is a reply that calls tools.
type turn struct {
	attempt int
	remark  string
	calls   []toolCall
	// blocks, and those of the calls, go back only to the model with the identity author.
	blocks, author string
}

// toolCall is one call of a turn, read.
type toolCall struct {
	llm.FunctionCall
	attempt, slot int
	// arguments fit the tool's schema. If they are empty, fault says why the call cannot run.
	arguments, fault string
	repairs          []string
	// limit names the limit that keeps a well-formed call from running, if one does.
	limit string
}

// storedTurn is the form in which an attempt keeps a turn as its reply.
type storedTurn struct {
	Content string             `json:"content,omitempty"`
	Calls   []llm.FunctionCall `json:"tool_calls"`
	Blocks  string             `json:"provider_blocks,omitempty"`
}

// assessCalls completes an attempt whose reply calls tools.
func assessCalls(t task.Task, a Attempt, response llm.Response) Attempt {
	var reply strings.Builder
	encoder := json.NewEncoder(&reply)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(storedTurn{response.Remark, response.Calls, response.Blocks}) // strings always encode
	a.Outcome, a.Reply = ToolCall, strings.TrimSpace(reply.String())

	var faults []string
	for _, c := range readTurn(t, a, map[string]bool{}).calls {
		if a.Repairs = append(a.Repairs, c.repairs...); c.fault != "" {
			faults = append(faults, fmt.Sprintf("%.64s: %s", c.Name, c.fault))
		}
	}
	a.Error, a.Repairs = clip(strings.Join(faults, "; "), maxProblemBytes), slices.Compact(slices.Sorted(slices.Values(a.Repairs)))
	return a
}

// readTurns reads the job's calls to tools, and holds them against its limits.
func (j job) readTurns() (turns []turn) {
	var (
		ids   map[string]bool
		tally toolTally
	)
	for _, a := range j.attempts {
		if a.Outcome != ToolCall {
			continue
		}
		if turns == nil {
			ids, tally = map[string]bool{}, newToolTally(j.history.EarlierEvents)
		}
		t := readTurn(j.Task, a, ids)
		for i, c := range t.calls {
			if c.fault == "" {
				t.calls[i].limit = tally.admit(c.Name, j.Policy.Limits)
			}
		}
		turns = append(turns, t)
	}
	return turns
}

// readTurn gives every call an id that is not among ids, since some servers send none, or the same each time.
func readTurn(t task.Task, a Attempt, ids map[string]bool) turn {
	var stored storedTurn
	_ = json.Unmarshal([]byte(a.Reply), &stored) // assessCalls wrote it
	read := turn{attempt: a.N, remark: stored.Content, blocks: stored.Blocks, author: a.ModelIdentity}
	for slot, call := range stored.Calls {
		c := toolCall{FunctionCall: call, attempt: a.N, slot: slot}
		if c.ID == "" || ids[c.ID] {
			c.ID = fmt.Sprintf("call%05d", len(ids)) // Mistral wants nine letters and digits
		}
		ids[c.ID] = true

		if tool, known := t.Tool(c.Name); known {
			c.arguments, c.repairs, c.fault = task.CheckArguments(c.Arguments, tool.Parameters, t.Version.NoRepair)
		} else if call.CallsTool() {
			c.fault = "there is no such tool; the tools are " + strings.Join(t.Version.ToolNames(), ", ")
		} else {
			c.fault = "an answer is not taken together with calls to tools; give it alone, once you have their results"
		}
		read.calls = append(read.calls, c)
	}
	return read
}

// toolMessages shows a model the job's turns and their results: those before an attempt, and those after it.
func (j job) toolMessages(attempt int, model task.Model) (before, after []llm.Message) {
	for _, t := range j.turns {
		messages := []llm.Message{{Role: llm.Assistant, Content: t.remark}}
		isAuthor := strings.HasPrefix(model.Identity, t.author)
		if isAuthor {
			messages[0].Blocks = t.blocks
		}
		for _, c := range t.calls {
			result, _ := j.resolve(c)
			echo := c.FunctionCall
			if !isAuthor {
				echo.Blocks = ""
			}
			// Some providers refuse a conversation in which a call has no name, or arguments that are no object.
			echo.Name, echo.Arguments = cmp.Or(c.Name, "unnamed"), cmp.Or(c.arguments, c.Arguments)
			if raw := json.RawMessage(strings.TrimSpace(echo.Arguments)); !json.Valid(raw) || jsonvalue.KindOf(raw) != jsonvalue.Object {
				echo.Arguments, result = "{}", result+"\nYour arguments were: "+clip(c.Arguments, maxDoubtBytes)
			}
			messages[0].Calls = append(messages[0].Calls, echo)
			messages = append(messages, llm.Message{Role: llm.Result, CallID: c.ID, Content: cmp.Or(result, "(empty)")})
		}
		if t.attempt < attempt {
			before = append(before, messages...)
		} else {
			after = append(after, messages...)
		}
	}
	return before, after
}
