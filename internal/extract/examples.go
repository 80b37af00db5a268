package extract

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/llm"
	"winnow/internal/task"
)

// exampleKeys is the role of a stored tail's first message if that lists the examples which the request showed.
const exampleKeys llm.Role = "examples"

// ExampleKey is a hash of an example. The ledger has each example once, and events and attempts name it by this.
func ExampleKey(e task.RenderedExample) int64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %d %s%s", e.Job, len(e.Message), e.Message, e.Record))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 1)
}

func joinKeys(examples []task.RenderedExample) string {
	keys := make([]string, len(examples))
	for i, e := range examples {
		keys[i] = strconv.FormatInt(ExampleKey(e), 10)
	}
	return strings.Join(keys, " ")
}

func splitKeys(joined string) (keys []int64) {
	for field := range strings.FieldsSeq(joined) {
		key, _ := strconv.ParseInt(field, 10, 64) // joinKeys wrote it
		keys = append(keys, key)
	}
	return keys
}

// SelectionEvent returns the event that records which examples a job got.
func SelectionEvent(s *task.Selection) Event {
	return Event{Kind: ExamplesEvent, Result: Good, Input: joinKeys(s.Examples), Output: string(jsonvalue.Encode(s.Origins()))}
}

// SelectedExamples returns the keys of the examples that the job got in this round, and whether it has looked for any.
func (h History) SelectedExamples() (keys []int64, ok bool) {
	e := lastOf(h.Events, ExamplesEvent)
	return splitKeys(e.Input), e.Kind == ExamplesEvent
}

// StoredTail is the tail as the ledger keeps it, with the keys of the call's examples.
func (c CallModel) StoredTail() []llm.Message {
	if len(c.examples.All()) == 0 {
		return c.Tail
	}
	return slices.Concat([]llm.Message{{Role: exampleKeys, Content: joinKeys(c.examples.All())}}, c.Tail)
}

// SplitStoredTail undoes [CallModel.StoredTail].
func SplitStoredTail(stored []llm.Message) (keys []int64, tail []llm.Message) {
	if len(stored) == 0 || stored[0].Role != exampleKeys {
		return nil, stored
	}
	return splitKeys(stored[0].Content), stored[1:]
}

// needsExamples reports whether a step is a call that must wait until the job's examples are chosen.
func (j *job) needsExamples(step Step) bool {
	_, calls := step.(CallModel)
	return calls && j.Version.Nearest > 0 && j.doc.Examples == nil
}

// addExamples gives a call the job's examples, as far as the model's context has room for them. The document
// comes first, and the reply keeps its cap or half of what the document leaves: all of it, once one was cut off.
func (r *reading) addExamples(call *CallModel, model task.Model, wasCutOff bool) {
	if r.doc.Examples == nil || !r.suitsExamples(&call.Call) || r.firstRefusal(model.Name) != 0 {
		return
	}
	if model.ContextTokens == 0 {
		call.examples = r.doc.Examples
		return
	}
	room := model.ContextTokens - call.InputTokens()
	forReply := min(call.Cap, max(room/2, minCap))
	if wasCutOff {
		forReply = call.Cap
	}
	call.examples = r.doc.Examples.Within(room - (forReply+minCap-1)/minCap*minCap) // caps are rounded down to minCap
}

// firstRefusal returns the [Attempt.N] of the first request that a model refused for its length or its content, or 0.
func (r *reading) firstRefusal(model string) int {
	for i := range r.attempts {
		a := &r.attempts[i]
		if a.Model == model && (a.Outcome.is(llm.ContentFilter) || a.Outcome.is(llm.ContextOverflow) && !capCanShrink(*a)) {
			return a.N
		}
	}
	return 0
}

// mayBlameExamples reports whether a refused request had examples, without which it may go through.
func (r *reading) mayBlameExamples(refused *Attempt) bool {
	return len(r.doc.Examples.All()) > 0 && r.suitsExamples(&refused.Call) && refused.N == r.firstRefusal(refused.Model)
}

// suitsExamples reports whether a call shows the document and asks for the whole schema, as the examples do.
func (r *reading) suitsExamples(c *Call) bool {
	return c.Patch == nil && !c.OmitsDocument && !r.UsesSimpleSchema(c.Stage)
}
