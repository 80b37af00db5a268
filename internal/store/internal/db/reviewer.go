package db

// Queue is a kind of work that people are handed.
type Queue string

// Reviewer is a person at work on one of a batch's queues.
type Reviewer struct {
	Batch BatchID
	Queue Queue
	Name  string
}

// Args are the first three arguments of a statement about a reviewer: her batch, her queue and her name.
func (r Reviewer) Args(more ...any) []any {
	return append([]any{r.Batch, string(r.Queue), Text(r.Name)}, more...)
}

// Item is what a person is handed: a job's record or question or, with a path, one of its values.
type Item struct {
	Job int64
	// ID is the document's.
	ID, Path string
}
