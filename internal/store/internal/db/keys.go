package db

import "errors"

// ErrNotFound says that the ledger has no such batch, job or version.
var ErrNotFound = errors.New("not in the ledger")

// BatchID names a batch in the ledger.
type BatchID int32

// State is whether a batch may go on, and if not, why.
type State string

// The states of a batch.
const (
	Active         State = "active"
	Paused         State = "paused"
	TooManyRejects State = "too_many_rejects"
	OutOfBudget    State = "out_of_budget"
	Cancelled      State = "cancelled"
)

// Key names a submitted document within its batch.
type Key struct {
	ID     string
	Digest [16]byte
}
