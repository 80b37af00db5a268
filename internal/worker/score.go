package worker

import (
	"winnow/internal/accuracy/confidence"
	"winnow/internal/config"
	"winnow/internal/extract"
	"winnow/internal/store"
	"winnow/internal/store/report"
	"winnow/internal/task"
)

// scorer is nil for a task that has never been calibrated.
func (j *job) scorer() extract.Scorer {
	if j.batch.task.calibrations.Load() == nil {
		return nil
	}
	return j
}

// Score implements [extract.Scorer].
func (j *job) Score(end extract.End) *extract.Score {
	scope := report.Scope{Task: j.batch.address.Task, Version: j.task.Version.IDWithoutReview, Lineup: j.lineup()}
	c, ok := (*j.batch.task.calibrations.Load())[scope]
	if !ok {
		return nil
	}
	return &extract.Score{Calibration: c.id, Confidence: c.model.Score(j.answer(&end))}
}

func (j *job) lineup() string {
	lead, readers := config.SplitIdentities(j.batch.task.identities)
	if j.stored.ReplayModel == "" {
		return store.Lineup(j.history.DecidingModels(lead)[0], readers)
	}
	first := ""
	for _, a := range j.history.Attempts {
		if a.Reading == task.LeadReading && a.Stage == 0 {
			first = a.ModelIdentity
		}
	}
	return store.Lineup(first, readers)
}

// answer must say what report's answerColumns read from the ledger, once the job has ended.
func (j *job) answer(end *extract.End) *confidence.Answer {
	answer := &confidence.Answer{
		Text: j.stored.Document.Text, Record: end.Record, Shape: j.task.Version.Schema().Shape(),
		Unchecked: end.Unchecked, Fallback: end.Fallback, Unread: j.stored.HasUnread,
	}
	if len(j.stored.Document.Pictures) > 0 {
		answer.Digest = j.stored.Digest[:]
	}
	if end.Voting != nil {
		answer.Readings = end.Voting.Readings
	}
	for _, a := range j.history.Attempts {
		if a.Reading != task.LeadReading {
			continue
		}
		answer.Reasked = answer.Reasked || a.Purpose == extract.Reask
		if a.Outcome == extract.Accepted {
			answer.Repaired = answer.Repaired || len(a.Repairs) > 0
			if a.Part == 0 {
				answer.Logprobs = a.Logprobs
			}
		}
	}
	return answer
}
