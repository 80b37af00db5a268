package source

import (
	"crypto/sha256"
	"fmt"
	"iter"
)

// items are what a format finds in a file. An error is a failure of I/O,
// or a *problem with all the rest of the file.
type items = iter.Seq2[item, error]

// failing is the items of a file of which nothing can be read.
func failing(err error) items {
	return func(yield func(item, error) bool) { yield(item{}, err) }
}

// An item is a document as its format sees it, before it has its final id.
type item struct {
	line  int    // 0 when the item is its whole file
	row   int    // in a CSV file, whose cells may take several lines
	unit  string // what line counts; "" means lines
	sheet string // in a workbook
	id    string // a row's own id, if it has a usable one
	hash  string // its id if it has none of its own; "" means the hash of its content
	text  []byte // the caller's to keep; unused with a problem
	// mediaType and formerText are as MediaType and FormerBody in [Document].
	mediaType  string
	formerText []byte
	others     []field // a row's other fields; valid until the next item
	raw        []byte  // what a problem is about; valid until the next item
	problem    *problem
	// hidesRows says that the problem is also that of the rows after it, which cannot be read.
	hidesRows bool
	sum       uint64 // of its content, once that is worked out
}

// content is the bytes that identify an item.
func (it item) content() []byte {
	if it.problem != nil {
		return it.raw
	}
	if it.mediaType != "" {
		return new(sha256.Sum256(it.text))[:]
	}
	return it.text
}

// A problem is a Fault that does not yet say where it is.
type problem struct{ reason, cause string }

func (p *problem) Error() string { return p.cause }

func unreadable(cause string, args ...any) *problem {
	return &problem{reason: Unreadable, cause: fmt.Sprintf(cause, args...)}
}

func tooLong(what string, limit int64) *problem {
	size := fmt.Sprintf("%d bytes", limit)
	if limit%(1<<20) == 0 {
		size = fmt.Sprintf("%d MiB", limit>>20)
	}
	return &problem{reason: TooLong, cause: what + " is longer than the limit of " + size}
}
