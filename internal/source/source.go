// Package source turns files, folders, buckets and standard input into documents.
//
// It works in three stages. The inputs are listed as files (inputs.go), each
// file's format turns it into items (format.go, and a file for each format),
// and each item gets an id that no other document of the command has (ids.go).
// What is wrong with one row or one file becomes that document's Fault, and
// never stops the rest.
package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// The limits that apply unless Options sets others.
const (
	DefaultMaxFileBytes = 64 << 20
	DefaultMaxTextBytes = 16 << 20
)

const noLimit = 1 << 60 // leaves room to count one byte more

// MaxIDBytes is the length of the longest id.
const MaxIDBytes = 1024

// The reasons of a Fault. They are also the reasons of the reject that it becomes.
const (
	Unreadable = "unreadable"
	TooLong    = "too_long"
)

const (
	defaultTextField = "text"
	defaultIDField   = "id"
)

// Options says how to read the inputs. The zero value gives the defaults.
type Options struct {
	TextField string // a row's text: a name, several with commas between them, or WholeRow; "" means "text"
	IDField   string // a row's id; "" means "id"
	Encoding  string // of files with no byte-order mark; "" means UTF-8
	Format    string // the extension, such as "csv", of every input that is not a folder; "" means its own
	Delimiter string // between cells; "" means the one that fits
	Sheet     string // the one sheet to read; "" means all that are visible and have the fields
	HeaderRow int    // a table's header, from 1; 0 means the one that fits
	// MetaFields, unless it is nil, names the only other fields of a row that are kept.
	MetaFields []string
	// ID, if set, makes standard input one document with this id.
	ID string
	// WholeFiles makes each file of rows one document. Without it, only a small one that has no text field may be.
	WholeFiles bool
	// ReadFirst, if set, chooses the sheets of a workbook that are read before the others, even if they are hidden.
	// It may be asked about a sheet more than once. Its error stops the reading.
	ReadFirst func(sheet string, isFirst bool, columns []string) (bool, error)
	// aboutDocuments is set by Rows. Such rows count even if a filter hides them.
	aboutDocuments bool

	// Note, if set, is called with what is skipped inside a file, and with what was assumed about it.
	Note func(message string)

	Stdin     io.Reader     // the input "-"; nil means os.Stdin
	Skip      []string      // paths to leave out of folders; they need not exist yet
	SkipFiles []os.FileInfo // the same by identity, such as a redirected standard output

	MaxFileBytes int64 // of one document as stored: a file, or a row
	MaxTextBytes int64 // of one document's text, in UTF-8
}

// A Document is one unit of work. Its slices belong to the caller.
type Document struct {
	// ID is valid UTF-8 with no NUL, of 1 to MaxIDBytes bytes, and the same
	// whenever the same inputs are read.
	ID string
	// Path tells which file the document is, however the file was named: its absolute path,
	// with the links in its folder resolved, and bytes that are not UTF-8 spelt as in an id.
	// It is empty for a row, for a stream, and for a file that is rejected because its id is taken.
	Path string
	// Kind is the kind of file that it comes from, for people: "CSV", "PDF", "image".
	Kind string
	// Body is the text, verbatim, or the bytes of a file that has a MediaType. With
	// a Fault it is the bytes that were read, up to the text limit, and may be empty.
	Body []byte
	// MediaType is set if Body is a file for package convert. It may have a charset.
	MediaType string
	// Modified is when its file was last changed, or zero.
	Modified time.Time
	// FormerBody is the text that format version 1 stored for this row of a workbook, or this e-mail with no extension, if that is not Body.
	FormerBody []byte
	// Meta is a row's other fields as a compact JSON object, or nil.
	Meta  json.RawMessage
	Fault *Fault
	// Repeat says that an earlier document had the same id and body.
	// Apart from repeats, no two documents have the same id.
	Repeat bool

	// Trace is set if it comes from a bucket. With Recalled, it stands for the Body, which was not downloaded.
	Trace    *Trace
	Recalled bool
	// ListedKind and ListedBytes are what a bucket's listing says of it, if a sample could have passed over it.
	// With PassedOver, only they and its ID are known.
	ListedKind  string
	ListedBytes int64
	PassedOver  bool
}

// A Fault is why a document must not be sent to a model.
type Fault struct {
	Reason  string // Unreadable or TooLong
	Message string // names the file, the line and the cause
}

// A Reader streams the documents of one command's inputs.
type Reader struct {
	settings *settings
	inputs   []*input
	memory   Memory
	sample   *sample
}

// Open checks all that can be checked before anything is sent, so an error
// from it is the user's to fix. It waits for the start of standard input.
func Open(inputs []string, opts Options) (*Reader, error) {
	if opts.ID != "" {
		if err := opts.checkID(inputs); err != nil {
			return nil, err
		}
		opts.WholeFiles = true
	}
	s, err := newSettings(opts)
	if err != nil {
		return nil, err
	}
	r := &Reader{settings: s}
	// A mistyped path is reported before any waiting or walking.
	if r.inputs, err = resolveInputs(inputs, s); err != nil {
		r.Close()
		return nil, err
	}
	for _, in := range r.inputs {
		if err := in.check(s); err != nil {
			r.Close()
			return nil, err
		}
	}
	s.noteWholeFiles()
	return r, nil
}

func (o Options) checkID(inputs []string) error {
	switch {
	case !slices.Equal(inputs, []string{stdinArg}):
		return errors.New("--id names the one document on standard input, so the only input must be -. For a file, write: - --id ID < FILE")
	case o.hasRowFlags():
		return errors.New("--id makes standard input one document, so it cannot go with --text-field, --id-field, --meta-field, --delimiter, --header-row or --sheet")
	case len(o.ID) > MaxIDBytes, !utf8.ValidString(o.ID), strings.ContainsRune(o.ID, 0), blank([]byte(o.ID)):
		return fmt.Errorf("--id takes UTF-8 text of at most %d bytes, which is not blank", MaxIDBytes)
	default:
		return nil
	}
}

// Documents yields every document: inputs in the order given, a folder's
// entries by name, rows by line. An error is a failure of I/O, and comes last.
// Standard input can be read only once.
func (r *Reader) Documents() iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		ids := newIDAssigner(r.inputs, r.settings)
		defer ids.seen.close()
		r.settings.skipped.Store(0)
		for _, in := range r.inputs {
			documents := r.fileDocuments
			if in.prefix != nil {
				documents = r.objectDocuments
			}
			for doc, err := range documents(in, ids) {
				if !yield(doc, err) || err != nil {
					return
				}
			}
		}
	}
}

func (r *Reader) fileDocuments(in *input, ids *idAssigner) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		for f := range in.files(r.settings, r.settings.countSkipped) {
			for it, err := range f.items(r.settings) {
				var doc Document
				if err == nil {
					it.id = cmp.Or(r.settings.ID, it.id)
					doc, err = ids.assign(f, it)
				}
				if !yield(doc, err) {
					return
				}
			}
		}
	}
}

// Skipped is how many entries of folders Documents has left out so far. A
// folder that is left out counts once. It may be called from any goroutine.
func (r *Reader) Skipped() int { return int(r.settings.skipped.Load()) }

// Close ends the downloads, and releases the pipes that Open opened. Standard input stays open.
func (r *Reader) Close() {
	r.settings.cancel()
	for _, in := range r.inputs {
		if in.stream != nil {
			in.stream.close()
		}
	}
}
