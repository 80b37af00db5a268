package extract

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/llm"
	"winnow/internal/parse"
	"winnow/internal/task"
	"winnow/internal/task/evidence"
)

const (
	// maxNeighbourBytes is the longest document that the semantic cache deals with. It fits every embedding model's
	// API, and bounds what an example adds to a request.
	maxNeighbourBytes = 8000
	// embedTries bounds the calls for an embedding that are throttled or lost. Any other failure is the last.
	embedTries = 3
)

// LookUpExact is the step that looks in the exact cache. While another job is working on the same content, it has no result.
type LookUpExact struct {
	// Content is a hash of what the models would be shown, and Scope the JSON of the scope's value.
	Content [sha256.Size]byte
	Scope   string
	// Bypass takes nothing, and makes this job the one that later look-ups find.
	Bypass bool
}

// LookUpSimilar is the step that stores a document's embedding, and looks for its nearest neighbour.
type LookUpSimilar struct{ Vector, Scope string }

// consultCaches returns a step that may spare a job its first call, or nil if the models must be asked.
func consultCaches(t task.Task, doc task.Document, h History, now Conditions) Step {
	if end, ok := taken(t, doc, h); ok {
		return end
	}
	if t.Policy.Cache == nil || now.Batch != BatchActive || slices.ContainsFunc(h.Attempts, func(a Attempt) bool { return a.Purpose != Embed }) {
		return nil
	}
	scope, hasScope := scopeOf(*t.Policy.Cache, doc)
	message, err := t.Version.Render(doc)
	switch looked := lastOf(h.Events, CacheEvent); {
	case !hasScope || err != nil:
		return nil
	case looked.Result == "":
		return LookUpExact{Content: contentHash(message, doc.Images), Scope: scope, Bypass: doc.NoCache}
	case looked.Result == Bypassed:
		return nil
	default:
		return seekNeighbour(t, doc, scope, h, now)
	}
}

// scopeOf reports false for a document that lacks the field: it belongs to nobody, and so shares with nobody.
func scopeOf(c task.Cache, doc task.Document) (string, bool) {
	if c.Scope == "" {
		return "", true
	}
	value := jsonvalue.Find(jsonvalue.Members(doc.Meta), c.Scope)
	if jsonvalue.KindOf(value) == jsonvalue.String {
		value = jsonvalue.Quote(jsonvalue.Text(value)) // one spelling
	}
	return string(value), strings.TrimSpace(jsonvalue.Text(value)) != ""
}

func contentHash(message string, images []llm.Image) [sha256.Size]byte {
	sum := sha256.Sum256([]byte(message))
	for _, image := range images {
		sum = sha256.Sum256(append(sum[:], image.Data...))
	}
	return sum
}

// seekNeighbour never holds a job up: without an embedding, it goes to the models as if there were no such cache.
func seekNeighbour(t task.Task, doc task.Document, scope string, h History, now Conditions) Step {
	semantic := t.Policy.SemanticCache()
	if semantic == nil || lastOf(h.Events, NeighbourEvent).Result != "" || len(doc.Text) > maxNeighbourBytes || len(doc.Images) > 0 || doc.IsSplit() {
		return nil
	}
	for _, a := range h.Attempts {
		if a.Outcome == Embedded && a.Model == semantic.Model.Name {
			return LookUpSimilar{Vector: a.Reply, Scope: scope}
		} else if a.Outcome != Interrupted && !a.Outcome.is(llm.RateLimited) {
			return nil
		}
	}
	if len(h.Attempts) >= embedTries || now.Models[semantic.Model.Name].Down {
		return nil
	}
	return embeddingCall(t, semantic.Model.Name, doc.Text)
}

func embeddingCall(t task.Task, model, text string) CallModel {
	return CallModel{
		Call:   Call{Stage: -1, Model: model, Purpose: Embed, OmitsDocument: true},
		Tail:   []llm.Message{{Role: llm.User, Content: text}},
		prompt: &task.Prompt{Schema: t.Version.Schema()},
	}
}

// taken returns a record that the job has from elsewhere than its own replies, if it holds for this document.
func taken(t task.Task, doc task.Document, h History) (End, bool) {
	for _, e := range h.Events {
		if e.Result != Hit || e.Kind == NeighbourEvent && !mayReuse(t, doc, e, h) {
			continue
		}
		reading := t.Version.CheckRecord(doc, json.RawMessage(e.Output))
		end := End{
			Status: Succeeded, Model: e.Name, Fallback: e.Fallback, Cached: e.Kind != RecoveryEvent,
			Record: reading.Record, Evidence: reading.Evidence, Unchecked: reading.Unchecked,
		}
		if reading.Record != nil && objections(h.verdictsOn(end)) == nil {
			return end, true
		}
	}
	return End{}, false
}

// mayReuse holds only in a job's first round: one that is done again is meant to get a new answer.
func mayReuse(t task.Task, doc task.Document, neighbour Event, h History) bool {
	semantic := t.Policy.SemanticCache()
	return semantic != nil && semantic.Reuse && h.EarlierCalls == 0 && len(h.EarlierEvents) == 0 &&
		Reusable(doc.Text, neighbour.Input, json.RawMessage(neighbour.Output))
}

// Reusable reports whether a similar document's record may stand for a document: all its values are in it, and
// both have the same numbers. Similarity alone proves nothing, since two invoices from one template differ in every value.
func Reusable(document, similar string, record json.RawMessage) bool {
	found, missing := evidence.Find(document, jsonvalue.Decode(record), []string{""})
	return len(found) > 0 && len(missing) == 0 && evidence.SameNumbers(document, similar)
}

// neighbourExample shows the model a similar document's record, if there is one that fits the schema.
func neighbourExample(v *task.Version, h History) []llm.Message {
	e := lastOf(h.Events, NeighbourEvent)
	if e.Result != Hit || len(e.Output) > maxNeighbourBytes || parse.Read(e.Output, v.Schema(), parse.Options{NoRepair: true}).Record == nil {
		return nil
	}
	const example = "An example first. This other document:\n%s\n\ngave this record:\n%s\n\nTake no value from the example. The document to read is:"
	return []llm.Message{{Role: ahead, Content: fmt.Sprintf(example, e.Input, e.Output)}}
}
