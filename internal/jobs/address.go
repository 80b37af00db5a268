// Package jobs is Winnow's use of JetStream: the message format, publishing
// with every message confirmed, and consuming one batch at a time, and announcing results.
//
// The stream holds only what is still to do. It may deliver a message twice;
// the ledger's keys make that harmless.
package jobs

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// DefaultBatch is the batch of a subject that names none.
const DefaultBatch = "default"

const maxNameBytes = 200

// Address names a batch.
type Address struct {
	Task, Batch string
}

func (a Address) String() string { return a.Task + "/" + a.Batch }

// Validate reports a name that cannot be part of a subject.
func (a Address) Validate() error {
	if !isToken(a.Task) || len(a.Task) > maxNameBytes {
		return fmt.Errorf("%q cannot name a task: use at most %d bytes, with no space, dot, * or >", a.Task, maxNameBytes)
	}
	for part := range strings.SplitSeq(a.Batch, ".") {
		if !isToken(part) || len(a.Batch) > maxNameBytes {
			return fmt.Errorf("%q cannot name a batch: use at most %d bytes, with no space, * or >, and dots only between other characters", a.Batch, maxNameBytes)
		}
	}
	return nil
}

// isToken refuses U+FFFD too: the server lists a subject's invalid bytes as that,
// which would name a batch whose messages no consumer can reach.
func isToken(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return r == '.' || r == '*' || r == '>' || r == utf8.RuneError || unicode.IsSpace(r) || unicode.IsControl(r)
	})
}

// subjects lists where a batch's messages arrive, the usual one first.
func (a Address) subjects(prefix string) []string {
	full := prefix + a.Task + "." + a.Batch
	if a.Batch == DefaultBatch {
		return []string{full, prefix + a.Task}
	}
	return []string{full}
}

func parseSubject(prefix, subject string) (Address, error) {
	task, batch, named := strings.Cut(strings.TrimPrefix(subject, prefix), ".")
	if !named {
		batch = DefaultBatch
	}
	a := Address{task, batch}
	return a, a.Validate()
}
