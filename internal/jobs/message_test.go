package jobs

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"winnow/internal/jsonvalue"
)

func TestMessagesArriveAsSent(t *testing.T) {
	r := newRig(t)
	text, large := []byte("text"), bytes.Repeat([]byte("line\n"), 300_000)
	messages := []Message{
		{ID: "plain", Body: text},
		{ID: " 100% a+b\r\nWinnow-Wake: 1\t笔记本 ", Body: []byte("a\x00b"), Pinned: true},
		{ID: strings.Repeat("é", maxIDBytes/2), Body: text, Meta: json.RawMessage("{\"a\": \"%41 é \\u0000\",\n\"n\":1.50}")},
		{ID: "fault", Body: []byte("\xff"), Fault: &Fault{Unreadable, "row 3: not JSON: \n"}},
		{ID: "large", Body: large, Meta: json.RawMessage(`{"a":1}`)},
		{ID: "large meta", Body: text, Meta: json.RawMessage(`{"a":"` + strings.Repeat("é", 20_000) + `"}`)},
		Message{ID: "too long", Body: bytes.Repeat(large, 3)}.Validated(maxText),
	}
	for spare := 0; spare < 100; spare += 20 { // either side of the largest that fits
		messages = append(messages, Message{ID: "edge", Body: large[:int(r.conn.MaxPayload())-spare]})
	}
	r.publish(products(), messages...)
	for i, d := range r.pull(products(), len(messages)) {
		got := r.read(d)
		equal(t, got.Message, messages[i])
		equal(t, got.Digest, messages[i].Digest())
		ok(t, d.Ack(t.Context()))
	}
	eventually(t, func() bool { return r.held("WINNOW") == 0 })
	equal(t, r.held("OBJ_WINNOW"), 0)
}

func TestALargeDocumentKeepsItsDigestWhenItsObjectIsGone(t *testing.T) {
	r := newRig(t)
	m := Message{ID: "a", Body: bytes.Repeat([]byte("x"), 2<<20)}
	r.publish(products(), m)
	d := r.pull(products(), 1)[0]
	ok(t, r.deleteObject(t.Context(), d.object()))
	got := r.read(d)
	equal(t, []any{got.ID, got.ObjectIsGone, got.Digest, got.Fault.Reason}, []any{"a", true, m.Digest(), Unreadable})
	ok(t, d.Ack(t.Context()))
}

func TestAnIDTooLongForAHeaderIsRejectedAlone(t *testing.T) {
	r := newRig(t)
	r.publish(products(), Message{ID: strings.Repeat("x", 2<<20), Body: []byte("text")})
	got := r.read(r.pull(products(), 1)[0])
	equal(t, []string{got.Fault.Reason, string(got.Body)}, []string{Unreadable, "text"})
}

func TestAnyClientCanSubmit(t *testing.T) {
	r := newRig(t)
	for _, msg := range []*nats.Msg{
		{},
		{},
		{Header: nats.Header{"winnow-id": {"a%2017+é"}, "WINNOW-META": {`{"a": 1}`}, "content-type": {"text/plain; charset=UTF-8"}}},
	} {
		msg.Subject, msg.Data = "winnow.jobs.products", []byte("text")
		ok(t, r.conn.PublishMsg(msg))
	}
	got := r.pull(products(), 3)
	equal(t, r.read(got[2]).Message, Message{ID: "a 17+é", Body: []byte("text"), Meta: json.RawMessage(`{"a": 1}`)})
	first := r.read(got[0])
	equal(t, first.Fault, nil)
	equal(t, first.ID == r.read(got[1]).ID, false)
	got[0].Nak(0)
	equal(t, r.read(r.pull(products(), 1)[0]), first)
}

func TestOnlyAMessageWithoutADocumentWakes(t *testing.T) {
	r := newRig(t)
	p := r.Publisher(products())
	ok(t, p.Wake(t.Context(), 42))
	ok(t, p.Flush(t.Context()))
	ok(t, r.conn.PublishMsg(&nats.Msg{Subject: "winnow.jobs.products", Header: nats.Header{headerWake: {"42"}}, Data: []byte("text")}))
	got := r.pull(products(), 2)
	job, first := got[0].Wakes()
	_, second := got[1].Wakes()
	equal(t, []any{job, first, second}, []any{int64(42), true, false})
}

func TestWhatCannotBeRead(t *testing.T) {
	header := func(name, value string) nats.Header { return nats.Header{name: {value}} }
	nested := func(depth int) string {
		return `{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	for _, c := range []struct {
		header     nats.Header
		body, says string
	}{
		{nil, "", "empty"},
		{nil, " \r\n", "empty"},
		{nil, strings.Repeat("\x00", 128), "128 NUL"},
		{nil, "caf\xe9", "not UTF-8"},
		{header(headerID, "100%"), "text", "percent-encoded"},
		{header(headerID, "a%00"), "text", "without NUL"},
		{header(headerID, "%FF"), "text", "UTF-8"},
		{header(headerID, strings.Repeat("x", maxIDBytes+1)), "text", "1024 bytes"},
		{nats.Header{headerID: {"a"}, "winnow-id": {"b"}}, "text", "more than once"},
		{header(headerMeta, "[1]"), "text", "not a JSON object"},
		{header(headerMeta, "{"), "text", "not a JSON object"},
		{header(headerMeta, `{"a":"%FF"}`), "text", "not a JSON object"},
		{header(headerMeta, nested(jsonvalue.MaxNesting+1)), "text", "nested"},
		{header(headerMeta, `{"a":1e1001}`), "text", "exponent"},
		{header(headerMeta, `{"a":1e-99999999999999999999}`), "text", "exponent"},
		{header(headerMeta, `{"a":`+strings.Repeat("9", jsonvalue.MaxNumberLength+1)+`}`), "text", "characters"},
		{header(headerMeta, `{"a":"`+strings.Repeat("x", maxMetaBytes)+`"}`), "text", "the limit"},
		{header(headerContentType, "application/pdf"), "", "empty"},
		{header(headerContentType, "video/mp4"), "text", "video/mp4"},
		{header(headerCache, "off"), "text", "can only be bypass"},
		{header(headerContentType, "text/plain; charset=gbk"), "text", "gbk"},
		{header(headerContentType, "text/"), "text", "cannot be read"},
	} {
		m := decode(c.header, []byte(c.body), nil, "fallback", maxText)
		if m.Fault == nil || m.Fault.Reason != Unreadable || !strings.Contains(m.Fault.Message, c.says) {
			t.Errorf("%.60v, %q: got %v, want a fault that says %q", c.header, c.body, m.Fault, c.says)
		}
		equal(t, []string{m.ID, string(m.Body), string(m.Meta)}, []string{"fallback", c.body, ""})
	}
	for _, meta := range []string{nested(jsonvalue.MaxNesting), `{"a":1E+1000}`} {
		equal(t, decode(header(headerMeta, meta), []byte("text"), nil, "id", 4).Fault, nil)
	}
	equal(t, decode(nil, []byte("text"), nil, "id", 3).Fault.Reason, TooLong)
}

func TestAFileTravelsAsItIs(t *testing.T) {
	sent := Message{ID: "a.html", Body: []byte("<p>caf\xe9, and more than the limit on text"), MediaType: "text/html; charset=latin1", Modified: time.Unix(1700000000, 5).UTC()}
	msg := sent.inline("subject")
	equal(t, decode(msg.Header, msg.Data, nil, "", 4), sent)

	inOtherCharset, asText := sent, sent
	inOtherCharset.MediaType, asText.MediaType = "text/html; charset=gbk", ""
	if sent.Digest() == inOtherCharset.Digest() || sent.Digest() == asText.Digest() {
		t.Error("bytes that are read in another way have the same digest")
	}
}

func TestHTMLIsConvertedOnlyIfItsSenderAsks(t *testing.T) {
	for contentType, want := range map[string]string{"text/html": "", "application/pdf": "application/pdf"} {
		equal(t, decode(nats.Header{headerContentType: {contentType}}, []byte("x"), nil, "id", maxText).MediaType, want)
	}
}
