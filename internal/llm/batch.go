package llm

import (
	"context"
	"io"
	"iter"
	"time"
)

// Tier says how a request reaches its provider. The names appear in the ledger.
type Tier string

// The tiers.
const (
	Live    Tier = "live"
	Batched Tier = "batch"
)

// BatchAPI is a provider's API for batches, for one [Endpoint]. Goroutines may share it.
//
// No method repeats a request, since a repeated Create buys the batch again. An error
// that came from the provider, or from the way to it, is a *[Failure].
type BatchAPI interface {
	Terms() BatchTerms
	// Line encodes a request as one line of JSON, without a line break. Its body is the one that
	// [Provider.Encode] builds. id has at most 64 letters, digits, hyphens and underscores.
	Line(id string, r Request) ([]byte, error)

	// Upload stores the lines at the provider, and returns the file's id. It buys nothing, so it may be
	// repeated. A provider that takes the lines with Create makes no request, and returns "".
	Upload(ctx context.Context, b NewBatch) (file string, err error)
	// Create buys a batch. After a Failure that is MaybeBilled, the batch may exist all the same.
	Create(ctx context.Context, b NewBatch) (BatchStatus, error)
	// Find lists the batches that a Create, sent at about that time, may have made. It needs no Lines.
	// Unless [BatchTerms.Named] is set, they may be somebody else's.
	Find(ctx context.Context, b NewBatch, sent time.Time) ([]BatchStatus, error)

	// Status returns a Failure with the status 404 if the provider has no such batch.
	Status(ctx context.Context, id string) (BatchStatus, error)
	// Cancel asks the provider to stop. A batch that has ended meanwhile is no error.
	Cancel(ctx context.Context, id string) error
	// Results streams what an ended batch has for its requests, in any order. Some may be missing.
	// It yields an error, and stops, unless it has read everything that the provider has.
	Results(ctx context.Context, b BatchStatus) iter.Seq2[BatchResult, error]
	// Delete removes what the provider keeps of a batch: the files that Upload made for b, even one whose
	// id was lost, and the results of ended, which is zero if no batch was made. What is gone already is no error.
	Delete(ctx context.Context, b NewBatch, ended BatchStatus) error
}

// BatchTerms are what a provider allows and promises for its batches.
type BatchTerms struct {
	// MaxRequests and MaxBytes bound one batch. Each line counts with a line break.
	MaxRequests int
	MaxBytes    int64
	// Expiry is how long a batch may take before the provider ends it, or 0 if it never does.
	Expiry time.Duration
	// Named says that a batch carries its [NewBatch.Token], so that Find returns only ours.
	Named bool
	// KeepsFinished says that a cancelled or expired batch gives the replies that it has
	// finished, and bills no others. Otherwise any of its requests may have been billed.
	KeepsFinished bool
	// CountsOnlyRun says that [BatchStatus.Finished] never includes a request whose result says that it was not run.
	CountsOnlyRun bool
}

// NewBatch is a batch that is to be created.
type NewBatch struct {
	// Token is unique, and is stored before the provider hears of the batch. It has at most 40 small letters, digits and hyphens.
	Token    string
	Requests int
	// Lines has a line and a line break for each request.
	Lines *io.SectionReader
	// File is what Upload returned, or empty if that is not known.
	File string
}

// BatchState is how far a provider has got with a batch.
type BatchState string

// The states of a batch at its provider.
const (
	BatchRunning    BatchState = "running"
	BatchCancelling BatchState = "cancelling"
	BatchCompleted  BatchState = "completed"
	BatchCancelled  BatchState = "cancelled"
	BatchExpired    BatchState = "expired"
	BatchFailed     BatchState = "failed"
)

// HasEnded reports whether the batch's results, if it has any, can be read.
func (s BatchState) HasEnded() bool { return s != BatchRunning && s != BatchCancelling }

// BatchStatus is what a provider says of a batch.
type BatchStatus struct {
	ID      string
	State   BatchState
	Created time.Time
	// Requests and Finished are 0 where the provider does not say.
	Requests, Finished int
	// Files are the ids of the files that hold the results.
	Files []string
	// Failure says why a batch is BatchFailed. Its class is RateLimited if the account's queue had no room.
	Failure *Failure
}

// BatchResult is what became of one request of a batch.
type BatchResult struct {
	ID string
	// NotRun says that the batch was cancelled or expired first, so the request is not billed.
	NotRun bool
	// Response is what a live call would have got, for [Provider.Decode].
	Response HTTPResponse
}
