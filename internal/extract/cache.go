package extract

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"winnow/internal/content"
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
	// maxEmbedTries bounds the calls for an embedding that are throttled or interrupted. No other failure is retried.
	maxEmbedTries = 3
)

// recordFromCaches returns the End that holds a cached record, or the next step towards
// one. It returns nil if the record must come from the models.
func (j *job) recordFromCaches() Step {
	if end, ok := j.reusedRecord(); ok {
		return end
	}
	modelsWereCalled := slices.ContainsFunc(j.history.Attempts, func(a Attempt) bool { return a.Purpose != Embed })
	if j.Policy.Cache == nil || j.now.Batch != BatchActive || modelsWereCalled || j.doc.Growth != nil && j.doc.Growth.Corrected {
		return nil
	}
	scope, hasScope := j.doc.Scope(j.Policy.Cache.Scope)
	message, err := j.Version.Render(j.doc)
	switch exact := lastOf(j.history.Events, CacheEvent); {
	case !hasScope || err != nil:
		return nil
	case exact.Result == "":
		first := &j.Policy.Models[0]
		return LookUpExact{
			Content: contentHash(message+j.growthKey(), content.Images(j.doc.Pictures)), Scope: scope, Bypass: j.doc.NoCache,
			HasTime: first.Batches && j.now.hasTimeForBatch(first.Name, 0),
		}
	case exact.Result == Bypassed, j.doc.Growth != nil:
		return nil
	default:
		return j.limitResends(j.findNeighbour(scope), 0)
	}
}

func contentHash(message string, images []llm.Image) [sha256.Size]byte {
	sum := sha256.Sum256([]byte(message))
	for _, image := range images {
		sum = sha256.Sum256(append(sum[:], image.Data...))
	}
	return sum
}

// findNeighbour returns the next step of a look in the semantic cache, or nil. It never makes
// a job wait: if there is no embedding, the job goes to the models as if there were no such cache.
func (j *job) findNeighbour(scope string) Step {
	semantic := j.Policy.SemanticCache()
	canEmbed := len(j.doc.Text) <= maxNeighbourBytes && len(j.doc.Pictures) == 0 && !j.doc.IsSplit()
	if semantic == nil || !canEmbed || lastOf(j.history.Events, NeighbourEvent).Result != "" {
		return nil
	}
	for _, a := range j.history.Attempts {
		if a.Outcome == Embedded && a.Model == semantic.Model.Name {
			return LookUpSimilar{Vector: a.Reply, Scope: scope}
		}
		if a.Outcome != Interrupted && !a.Outcome.is(llm.RateLimited) {
			return nil
		}
	}
	if len(j.history.Attempts) >= maxEmbedTries || j.now.isDown(semantic.Model.Name) {
		return nil
	}
	return embeddingCall(j.Version, semantic.Model.Name, j.doc.Text)
}

func embeddingCall(v *task.Version, model, text string) CallModel {
	return CallModel{
		Call:   Call{Stage: -1, Model: model, Purpose: Embed, OmitsDocument: true},
		Tail:   userMessage(text),
		prompt: &task.Prompt{Schema: v.Schema()},
	}
}

// reusedRecord returns a record that the job has from a cache or from an earlier round, if it passes the checks for this document.
func (j *job) reusedRecord() (End, bool) {
	for _, e := range j.history.Events {
		if e.Result != Hit || e.Kind == NeighbourEvent && !j.mayReuse(e) || !j.hasKeptValues(e.Output) {
			continue
		}
		if isByPerson := e.Name == ""; j.Policy.Readers != nil && e.Voting == nil && !isByPerson {
			continue // it dates from before the task had readers
		}
		end := success(j.Version.CheckRecord(j.doc, json.RawMessage(e.Output)))
		end.Model, end.Fallback, end.Cached, end.Voting = e.Name, e.Fallback, e.Kind != RecoveryEvent, e.Voting
		if end.Record != nil && objections(j.history.verdictsOn(end)) == nil {
			return end, true
		}
	}
	return End{}, false
}

// mayReuse can be true only in a job's first round, since a job that is done again is meant to get a new answer.
func (j *job) mayReuse(neighbour Event) bool {
	semantic := j.Policy.SemanticCache()
	return semantic != nil && semantic.Reuse && j.history.EarlierCalls == 0 && len(j.history.EarlierEvents) == 0 &&
		Reusable(j.doc.Text, neighbour.Input, json.RawMessage(neighbour.Output))
}

// Reusable reports whether the record of a similar document may be used for a document: all of
// the record's values are in the document, and both documents have the same numbers. Similarity
// alone proves nothing, since two invoices from one template can differ in every value.
func Reusable(document, similar string, record json.RawMessage) bool {
	found, missing := evidence.Find(document, jsonvalue.Decode(record), []string{""})
	return len(found) > 0 && len(missing) == 0 && evidence.SameNumbers(document, similar)
}

// neighbourExample shows the model a similar document's record, if there is one that fits the schema.
func (j *job) neighbourExample() []llm.Message {
	e := lastOf(j.history.Events, NeighbourEvent)
	if e.Result != Hit || len(e.Output) > maxNeighbourBytes || parse.Read(e.Output, j.Version.Schema(), parse.Options{NoRepair: true}).Record == nil {
		return nil
	}
	const example = "An example first. This other document:\n%s\n\ngave this record:\n%s\n\nTake no value from the example. The document to read is:"
	return []llm.Message{{Role: beforeDocument, Content: fmt.Sprintf(example, e.Input, e.Output)}}
}
