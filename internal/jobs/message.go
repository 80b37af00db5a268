package jobs

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"mime"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"winnow/internal/llm"
)

// The headers of a job. The first six are for any client; Winnow's own
// commands write the rest. Values are percent-encoded.
const (
	headerID          = "Winnow-Id"
	headerMeta        = "Winnow-Meta"
	headerContentType = "Content-Type"
	headerCache       = "Winnow-Cache"
	headerConvert     = "Winnow-Convert"
	// headerObject names the object that holds the document.
	headerObject = "Winnow-Object"
	// headerFault carries "reason: message" for input that could not be read.
	headerFault = "Winnow-Fault"
	// headerPinned asks for the task version of the batch's latest run.
	headerPinned = "Winnow-Pinned"
	// headerLive keeps the document out of provider batches.
	headerLive = "Winnow-Live"
	// headerFile carries the absolute path of the file that the document is.
	headerFile = "Winnow-File"
	// headerModified carries the time at which that file was last changed.
	headerModified = "Winnow-Modified"
	// headerFormer carries Message.FormerDigest.
	headerFormer = "Winnow-Former"
	// headerOwn carries Message.IsOwn.
	headerOwn = "Winnow-Own"
	// headerDigest says that the object holds the meta, a newline and the body. It
	// identifies that content, for a redelivery after the object is gone.
	headerDigest = "Winnow-Digest"
	// headerSize is that content's length, so that a worker can make room before fetching it.
	headerSize = "Winnow-Size"
	// headerWake carries the number of a shelved job that is due.
	headerWake = "Winnow-Wake"
)

// bypassCache is the one value of headerCache.
const bypassCache = "bypass"

// The reasons that a Fault can give.
const (
	Unreadable = "unreadable"
	TooLong    = "too_long"
)

// Message is one submitted document.
type Message struct {
	ID string
	// Body is text, unless MediaType is set. It is then a file to convert, last changed at Modified if that is known.
	Body      []byte
	MediaType string
	Modified  time.Time
	// Images are only read, from a message of format version 1.
	Images []llm.Image
	// FormerDigest is the digest under which format version 1 stored the same row, if that is another.
	FormerDigest []byte
	// Meta is a JSON object, or nil.
	Meta json.RawMessage
	// Path is that of the file which the document is, or empty.
	Path string
	// Fault is set when the document is to be rejected at once, keeping Body.
	Fault *Fault
	// Pinned asks for the task version of the batch's latest run, not the worker's own.
	Pinned bool
	// NoCache asks for a model's answer, whatever the caches hold.
	NoCache bool
	// Live asks for live calls, since a person waits.
	Live bool
	// IsOwn says that one of Winnow's commands sent it. Such a sender has found out what the body is, and waits for no announcement.
	IsOwn bool
}

// Fault is why a document cannot go to a model.
type Fault struct {
	Reason, Message string
}

func unreadable(format string, args ...any) *Fault {
	return &Fault{Unreadable, fmt.Sprintf(format, args...)}
}

// Digest identifies a document's content.
type Digest [16]byte

// Digest hashes the body and the images. A fault is part of the content, so that the same bytes
// are a new revision once they can be read. So is the charset in which a file is to be read.
func (m Message) Digest() Digest {
	sum := sha256.Sum256(m.Body)
	for _, image := range m.Images {
		imageSum := sha256.Sum256(image.Data)
		sum = sha256.Sum256(append(sum[:], imageSum[:]...))
	}
	if m.MediaType != "" {
		_, parameters, _ := mime.ParseMediaType(m.MediaType)
		sum = sha256.Sum256(append(sum[:], "file"+parameters["charset"]...))
	}
	if m.Fault != nil {
		sum = sha256.Sum256(append(sum[:], m.Fault.Reason...))
	}
	return Digest(sum[:len(Digest{})])
}

// header writes the headers that travel with the message however large it is.
func (m Message) header() nats.Header {
	h := nats.Header{}
	if m.ID != "" {
		// One byte past the limit is enough to be rejected, and still fits a header.
		h.Set(headerID, escape(m.ID[:min(len(m.ID), maxIDBytes+1)]))
	}
	if m.Fault != nil {
		h.Set(headerFault, escape(fmt.Sprintf("%s: %.2000s", m.Fault.Reason, m.Fault.Message)))
	}
	if m.MediaType != "" {
		h.Set(headerContentType, escape(m.MediaType))
		h.Set(headerConvert, "true")
	}
	if m.MediaType != "" && !m.Modified.IsZero() {
		h.Set(headerModified, m.Modified.UTC().Format(time.RFC3339Nano))
	}
	if m.FormerDigest != nil {
		h.Set(headerFormer, hex.EncodeToString(m.FormerDigest))
	}
	if m.NoCache {
		h.Set(headerCache, bypassCache)
	}
	if m.Live {
		h.Set(headerLive, "1")
	}
	if m.IsOwn {
		h.Set(headerOwn, "1")
	}
	if m.Path != "" {
		h.Set(headerFile, escape(m.Path))
	}
	if m.Pinned {
		h.Set(headerPinned, "true")
	}
	return h
}

func (m Message) inline(subject string) *nats.Msg {
	h := m.header()
	if m.Meta != nil {
		h.Set(headerMeta, escape(string(m.Meta)))
	}
	return &nats.Msg{Subject: subject, Header: h, Data: m.Body}
}

// byReference returns a message that names an object, and that object's content.
func (m Message) byReference(subject, object string) (*nats.Msg, []byte) {
	h := m.header()
	digest := m.Digest()
	h.Set(headerObject, object)
	h.Set(headerDigest, hex.EncodeToString(digest[:]))
	// Outside its strings JSON may hold newlines, and inside them it may not.
	meta := bytes.ReplaceAll(m.Meta, []byte("\n"), []byte(" "))
	content := bytes.Join([][]byte{meta, m.Body}, []byte("\n"))
	h.Set(headerSize, strconv.Itoa(len(content)))
	return &nats.Msg{Subject: subject, Header: h}, content
}

// escape percent-encodes what a header cannot carry, and leaves the rest legible.
func escape(value string) string {
	var b strings.Builder
	b.Grow(len(value))
	for i := range len(value) {
		c := value[i]
		if atEdge := i == 0 || i == len(value)-1; c < ' ' || c > '~' || c == '%' || c == ' ' && atEdge {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}
