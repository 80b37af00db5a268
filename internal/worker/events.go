package worker

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"

	"winnow/internal/extract"
	"winnow/internal/jsonvalue"
	"winnow/internal/store"
	"winnow/internal/tool"
)

// callTool calls a tool or the checker, in the same order as a model: stored, sent, completed.
func (j *job) callTool(e *extract.Event) error {
	stages, ledger := j.exec.stages, j.exec.ledger
	if stages.fetching.Err() != nil {
		return errStopping
	}
	service, request, err := j.toolRequest(e)
	if err != nil {
		return err
	}
	permit, ok := service.Admit()
	if !ok {
		return j.wait(extract.Wait{Blocking: true})
	}
	e.Result, e.Started = extract.InFlight, time.Now()
	if err := ledger.AddEvent(stages.writing, j.stored, e, store.Source{}); err != nil {
		permit.Cancel()
		return err
	}

	answer := permit.Call(stages.calling, request)
	e.Result, e.Output, e.RetryAfter, e.Duration = answer.Result, answer.Output, answer.RetryAfter, time.Since(e.Started)
	j.history.Events, j.random = append(j.history.Events, *e), rand.Float64()
	j.trace.Invoked(*e)
	if err := ledger.CompleteEvent(stages.writing, j.stored, *e); err != nil || e.Result != extract.Lost {
		return err
	}
	return errStopping
}

func (j *job) toolRequest(e *extract.Event) (*tool.Service, tool.Request, error) {
	services, address, doc := j.batch.task.services, j.batch.address, j.stored.Document
	if e.Kind == extract.ToolEvent {
		// Decoding sorts the keys, so the same arguments in another order have the same key.
		return services[e.Name], tool.Request{Input: e.Input, Key: j.idempotencyKey(e.Name, jsonvalue.Decode(json.RawMessage(e.Input)))}, nil
	}
	body, err := json.Marshal(tool.Submission{Task: address.Task, Batch: address.Batch, ID: doc.ID, Record: json.RawMessage(e.Input), Meta: doc.Meta})
	return services[extract.Checker], tool.Request{Input: string(body), Key: j.idempotencyKey(j.stored.Round(), e.Attempt, e.Input)}, err
}

func (j *job) idempotencyKey(call ...any) string {
	encoded, _ := json.Marshal([]any{j.exec.ledger.ID(), j.stored.Number, call}) // all of it came from JSON
	return fmt.Sprintf("%.16x", sha256.Sum256(encoded))
}

// awaitPerson stores a question, and releases the job until a person answers.
func (j *job) awaitPerson(e *extract.Event) error {
	if e.N == 0 {
		e.Result, e.Started = extract.Unanswered, time.Now()
		if err := j.exec.ledger.AddEvent(j.exec.stages.writing, j.stored, e, store.Source{}); err != nil {
			return err
		}
	}
	end := &extract.End{Status: extract.Waiting, Error: e.Prompt}
	if e.Kind == extract.ReviewEvent {
		end.Candidate = json.RawMessage(e.Input)
	}
	return j.end(end)
}
