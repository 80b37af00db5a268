package worker

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"winnow/internal/extract"
	"winnow/internal/jsonvalue"
	"winnow/internal/store"
	"winnow/internal/tool"
)

// invoke calls a tool or the checker, in the same order as a model: booked, sent, recorded.
func (j *job) invoke(e extract.Event) error {
	if err := j.record(nil); err != nil {
		return err
	}
	if j.stages.fetching.Err() != nil {
		return errStopping
	}
	service, request, err := j.prepare(e)
	if err != nil {
		return err
	}
	permit, ok := service.Admit()
	if !ok {
		return j.wait(extract.Wait{Blocking: true})
	}
	e.Result, e.Started = extract.InFlight, time.Now()
	if e, err = j.ledger.AddEvent(j.stages.writing, j.stored, e, store.Source{}); err != nil {
		permit.Cancel()
		return err
	}

	answer := permit.Call(j.stages.calling, request)
	e.Result, e.Output, e.RetryAfter, e.Duration = answer.Result, answer.Output, answer.RetryAfter, time.Since(e.Started)
	j.history.Events, j.random = append(j.history.Events, e), rand.Float64()
	j.watch.Invoked(e)
	if err := j.ledger.EndEvent(j.stages.writing, j.stored, e); err != nil || e.Result != extract.Lost {
		return err
	}
	return errStopping
}

func (j *job) prepare(e extract.Event) (*tool.Service, tool.Request, error) {
	services := j.services.byTask[j.address.Task]
	if e.Kind == extract.ToolEvent {
		// Decoding sorts the keys, so the same arguments in another order have the same key.
		return services[e.Name], tool.Request{Input: e.Input, Key: j.idempotencyKey(e.Name, jsonvalue.Decode(json.RawMessage(e.Input)))}, nil
	}
	doc := j.stored.Document
	body, err := json.Marshal(tool.Submission{Task: j.address.Task, Batch: j.address.Batch, ID: doc.ID, Record: json.RawMessage(e.Input), Meta: doc.Meta})
	return services[extract.Checker], tool.Request{Input: string(body), Key: j.idempotencyKey(j.stored.Round(), e.Attempt, e.Input)}, err
}

func (j *job) idempotencyKey(call ...any) string {
	encoded, _ := json.Marshal([]any{j.ledger.ID(), j.stored.Number, call}) // all of it came from JSON
	return fmt.Sprintf("%.16x", sha256.Sum256(encoded))
}

// await stores a question, and lets go of the job until a person answers.
func (j *job) await(e extract.Event) error {
	if err := j.record(nil); err != nil {
		return err
	}
	if e.N == 0 {
		e.Result, e.Started = extract.Unanswered, time.Now()
		if _, err := j.ledger.AddEvent(j.stages.writing, j.stored, e, store.Source{}); err != nil {
			return err
		}
	}
	end := extract.End{Status: extract.Waiting, Error: e.Prompt}
	if e.Kind == extract.ReviewEvent {
		end.Candidate = json.RawMessage(e.Input)
	}
	return j.end(end)
}

func (j *job) lookUp(step extract.LookUpExact) error {
	shared := []string{j.task.Version.ID, string(step.Content[:])}
	for _, name := range j.task.Policy.ModelNames() {
		shared = append(shared, j.models[name].key)
	}
	found, err := j.ledger.LookUp(j.stages.writing, j.stored, j.lookup(step.Scope, shared...), step.Bypass)
	if errors.Is(err, store.ErrBusy) {
		return j.wait(extract.Wait{Blocking: true})
	}
	return j.note(found, err)
}

func (j *job) recall(step extract.LookUpSimilar) error {
	if err := j.record(nil); err != nil {
		return err
	}
	semantic := j.task.Policy.Cache.Semantic
	lookup := j.lookup(step.Scope, j.models[semantic.Model.Name].key)
	return j.note(j.ledger.FindNeighbour(j.stages.writing, j.stored, lookup, step.Vector, semantic.Threshold))
}

// lookup finds only what has the job's task, a scope, and all that is shared.
func (j *job) lookup(scope string, shared ...string) store.Lookup {
	cache := j.task.Policy.Cache
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", j.address.Task, cache.Scope, scope, shared))
	return store.Lookup{Key: key, Task: j.address.Task, Scope: scope, TTL: cache.TTL, Models: j.Config.Identities(j.feed.task)}
}

// note adds a look in a cache to the history. A miss is not stored: after a crash it is worth another look.
func (j *job) note(found store.Found, err error) error {
	if found.Started = time.Now(); err == nil && found.Result != extract.Miss {
		found.Event, err = j.ledger.AddEvent(j.stages.writing, j.stored, found.Event, found.Source)
	}
	j.history.Events = append(j.history.Events, found.Event)
	return err
}
