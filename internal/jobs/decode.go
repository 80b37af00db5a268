package jobs

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/nats-io/nats.go"

	"winnow/internal/jsonvalue"
)

// Limits on what a message may hold.
const (
	maxIDBytes   = 1024
	maxMetaBytes = 16 << 20
)

// headers reads a message's headers, and keeps the first fault that it meets.
type headers struct {
	nats.Header
	fault *Fault
}

// get ignores the case of a name, as HTTP does and as people expect.
func (h *headers) get(name string) string {
	var given []string
	for key, values := range h.Header {
		if strings.EqualFold(key, name) {
			given = append(given, values...)
		}
	}
	if len(given) == 0 {
		return ""
	}
	if len(slices.Compact(given)) > 1 {
		h.fault = cmp.Or(h.fault, unreadable("the header %s is given more than once, with different values", name))
		return ""
	}
	value, err := url.PathUnescape(given[0])
	if err != nil {
		h.fault = cmp.Or(h.fault, unreadable("the header %s is not percent-encoded (write %% as %%25): %v", name, err))
	}
	return value
}

// decode never fails: what cannot be read becomes the message's Fault. meta is
// set when it came by reference; fallbackID stands in for a missing or broken id.
func decode(header nats.Header, body, meta []byte, fallbackID string, maxTextBytes int) Message {
	h := headers{Header: header}
	m := Message{ID: cmp.Or(h.get(headerID), fallbackID), Body: body, Path: h.get(headerFile), Pinned: h.get(headerPinned) != ""}
	m.Live, m.IsOwn = h.get(headerLive) != "", h.get(headerOwn) != ""
	isUpload := !m.IsOwn && h.get(headerObject) != "" && !isPacked(header)

	if cache := h.get(headerCache); strings.EqualFold(cache, bypassCache) {
		m.NoCache = true
	} else if cache != "" {
		h.fault = cmp.Or(h.fault, unreadable("the header %s can only be %s, not %.60q", headerCache, bypassCache, cache))
	}

	var stated, inID, inMeta *Fault
	if reason, message, ok := strings.Cut(h.get(headerFault), ": "); ok && (reason == Unreadable || reason == TooLong) {
		stated = &Fault{reason, message}
	}
	if len(m.ID) > maxIDBytes || !utf8.ValidString(m.ID) || strings.ContainsRune(m.ID, 0) {
		inID = unreadable("the header %s must be UTF-8 without NUL, of at most %d bytes; it begins %.60q", headerID, maxIDBytes, m.ID)
		m.ID = fallbackID
	}
	if len(meta) == 0 {
		meta = []byte(h.get(headerMeta))
	}
	if len(meta) > 0 {
		if inMeta = metaFault(meta); inMeta == nil {
			m.Meta = meta
		}
	}
	inType := m.classify(h.get(headerContentType), h.get(headerConvert) != "", isUpload)
	if m.MediaType != "" {
		m.Modified, _ = time.Parse(time.RFC3339Nano, h.get(headerModified)) // it is only a hint
	}
	if former := h.get(headerFormer); former != "" {
		m.FormerDigest, _ = hex.DecodeString(former)
	}

	m.Fault = cmp.Or(stated, h.fault, inID, inMeta, inType, m.textFault(maxTextBytes))
	if m.Fault != nil {
		m.MediaType = "" // it is stored as its bytes, and never converted
	}
	return m
}

// Validated returns the message with the Fault that a worker would find in its body
// or meta, so that its sender knows the Digest that it will be stored under.
func (m Message) Validated(maxTextBytes int) Message {
	if m.Fault == nil && len(m.Meta) > 0 {
		m.Fault = metaFault(m.Meta)
	}
	if m.Fault == nil {
		m.Fault = m.textFault(maxTextBytes)
	}
	return m
}

func (m Message) textFault(maxBytes int) *Fault {
	switch body := m.Body; {
	case m.MediaType != "" && len(body) > 0:
		return nil
	case len(body) > maxBytes:
		return &Fault{TooLong, fmt.Sprintf("the text is %d bytes, and the limit is %d", len(body), maxBytes)}
	case len(m.Images) > 0:
		return nil
	case len(body) > 0 && len(bytes.Trim(body, "\x00")) == 0:
		return unreadable("the document holds nothing but %d NUL bytes", len(body))
	case len(bytes.Trim(body, "\x00 \t\r\n")) == 0:
		return unreadable("the document is empty")
	case !utf8.Valid(body):
		return unreadable("the document is not UTF-8 text")
	default:
		return nil
	}
}

func metaFault(meta []byte) *Fault {
	if err := checkMeta(meta); err != nil {
		return unreadable("the meta (%s) %v; it begins %.200q", headerMeta, err, meta)
	}
	return nil
}

// checkMeta accepts a JSON object that Postgres can hold.
func checkMeta(meta []byte) error {
	if len(meta) > maxMetaBytes {
		return fmt.Errorf("is %d bytes, and the limit is %d", len(meta), maxMetaBytes)
	}
	if !json.Valid(meta) || !utf8.Valid(meta) || bytes.TrimSpace(meta)[0] != '{' {
		return errors.New("is not a JSON object")
	}
	decoder := json.NewDecoder(bytes.NewReader(meta))
	decoder.UseNumber()
	for depth := 0; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if depth > jsonvalue.MaxNesting {
			return fmt.Errorf("is nested more than %d deep", jsonvalue.MaxNesting)
		}
		if number, ok := token.(json.Number); ok && !jsonvalue.IsWithinLimits(string(number)) {
			return fmt.Errorf("has a number of more than %d characters or with an exponent past %d", jsonvalue.MaxNumberLength, jsonvalue.MaxExponent)
		}
	}
}
