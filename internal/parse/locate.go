package parse

import (
	"winnow/internal/jsonvalue"
	"winnow/internal/task/schema"
)

// Span is the bytes of a reply in which a value is written, with its quotes.
type Span struct{ Start, End int }

// Locate says where a reply writes each value of the record or candidate that [Read] finds in it, by
// the paths of [jsonvalue.Values]. It is nil for a reply with JSON inside a string, whose places are lost in decoding.
func Locate(reply string, s *schema.Schema, opts Options) map[string]Span {
	r := newReader(reply, s, opts)
	a := r.read()
	if opts.CutOff || len(a.syntaxErrors) > 0 || a.record == nil || !r.looksLikeRecord(a.record) || a.repairs&doubleEncoded != 0 {
		return nil
	}
	spans := map[string]Span{}
	addSpans(spans, jsonvalue.Place{}, a.record)
	return spans
}

func addSpans(spans map[string]Span, at jsonvalue.Place, n *node) {
	switch {
	case n.Kind == object:
		for _, member := range n.Children {
			addSpans(spans, at.Member(member.Key), member)
		}
	case n.Kind == array:
		for i, item := range n.Children {
			addSpans(spans, at.Item(i), item)
		}
	case n.Kind != null && n.Text != "":
		spans[at.Path] = Span{n.Info.at, n.Info.at + int(n.Info.size)}
	}
}
