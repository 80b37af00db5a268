package app

import (
	"context"
	"fmt"
	"slices"

	"winnow/internal/config"
	"winnow/internal/display"
	"winnow/internal/lists"
	"winnow/internal/providerbatch"
	"winnow/internal/store"
	"winnow/internal/worker"
)

// reachProviders carries a change of a batch's state to its provider batches, and says what became of them.
func (p *Project) reachProviders(ctx context.Context, address Address, abandon bool) (notes []string, err error) {
	cfg, t, _ := p.loadTaskIfAny(address.Task) // a broken config does not undo the change
	if t == nil {
		cfg = &config.Config{}
	}
	options := worker.Options{Config: cfg, Only: &address, AckWait: p.settings.AckWait, MaxHeldBytes: p.settings.MaxHeldBytes, Log: p.settings.Log}
	reached, err := worker.ReachProviders(ctx, p.ledger, options, abandon)
	return p.describeProviderBatches(address, reached), err
}

func scopeOf(address Address) store.Scope {
	return store.Scope{Tasks: []string{address.Task}, Batch: address.Batch}
}

// openIn lists the provider batches that have not ended.
func openIn(work store.ProviderWork) (open []worker.ReachedBatch) {
	for _, b := range work.Batches {
		if !b.State.HasEnded() {
			open = append(open, worker.ReachedBatch{ProviderBatch: b})
		}
	}
	return open
}

// whyUnsettled is empty unless some of a batch's calls are with a provider, or on their way there.
func (s *services) whyUnsettled(ctx context.Context, address Address) (string, error) {
	work, err := s.ledger.ProviderWork(ctx, scopeOf(address))
	open := openIn(work)
	if notes := s.describeProviderBatches(address, open); len(notes) > 0 {
		return notes[0], err
	}
	if len(work.Backlogs)+len(open) > 0 {
		return "`" + Command("cancel", address) + s.Flags() + "` withdraws its requests that wait for a provider batch.", err
	}
	return "", err
}

// describeProviderBatches has one sentence for all the provider batches that stand alike. It leaves out those that were never sent.
func (s *services) describeProviderBatches(address Address, batches []worker.ReachedBatch) (notes []string) {
	endOf := func(b worker.ReachedBatch) sentenceEnd { return sentenceEndFor(b, address, s.Flags()) }
	batches = slices.DeleteFunc(slices.Clone(batches), func(b worker.ReachedBatch) bool { return b.SubmittedAt.IsZero() })
	ends := lists.Map(batches, endOf)
	for i, f := range ends {
		if slices.Index(ends, f) < i {
			continue
		}
		var count, requests, answered int
		for j, b := range batches {
			if ends[j] == f {
				count, requests, answered = count+1, requests+b.Requests, answered+b.Answered
			}
		}
		size := display.Count(requests, "request")
		if batches[i].State.HasEnded() {
			size += ", " + display.Number(answered) + " answered"
		}
		notes = append(notes, fmt.Sprintf("%s %s (%s) %s%s.", display.Number(count), display.Plural(count, "provider batch", "provider batches"),
			size, display.Plural(count, f.one, f.many), f.rest))
	}
	return notes
}

// sentenceEnd says what has become of one provider batch or many.
type sentenceEnd struct{ one, many, rest string }

func sentenceEndFor(b worker.ReachedBatch, address Address, flags string) sentenceEnd {
	command := map[store.State]string{store.Paused: "pause", store.Cancelled: "cancel"}[b.BatchState]
	later := "a worker or any later `winnow run`"
	if command != "" {
		later = "a worker, or `" + Command(command, address) + flags + "` again,"
	}
	switch {
	case b.State.HasEnded() && b.Error != "":
		return sentenceEnd{"has", "have", " ended: " + b.Error}
	case b.State.HasEnded() && b.Answered > 0 && command != "":
		return sentenceEnd{"has", "have", " ended. The replies are kept, and `" + Command("resume", address) + flags + "` uses them without paying again"}
	case b.State.HasEnded():
		return sentenceEnd{"has", "have", " ended"}
	case b.Unreachable:
		return sentenceEnd{"was", "were", " not reached, since the config here lacks the task, the model " + b.Model + " or its key. That waits for a worker that has them"}
	case b.Error != "":
		return sentenceEnd{"is", "are", " not settled: " + b.Error}
	case b.State == providerbatch.Cancelling:
		return sentenceEnd{"is", "are", " being cancelled, which can take the provider ten minutes or more. " +
			"The bill is not settled until " + later + " has booked what the provider finished"}
	case b.BatchState == store.Paused && b.State == providerbatch.Running:
		return sentenceEnd{"goes", "go", " on, since this provider may bill what is cancelled and keeps none of it. Later, " + later + " collects the replies"}
	default:
		return sentenceEnd{"is", "are", " still with the provider, which goes on without Winnow. The bill is not settled until " + later + " has collected the replies"}
	}
}
