package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"winnow/internal/charset"
	"winnow/internal/jsonvalue"
)

// decode reads one file of a schema.
func decode(text []byte, file string) (*node, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, &Error{File: file, Line: 1, Cause: "the schema is empty"}
	}
	if invalid, ok := errors.AsType[*charset.Error](charset.UTF8.Check(text)); ok {
		return nil, &Error{File: file, Line: invalid.Line, Cause: "the text is not UTF-8"}
	}
	// Unmarshal places a syntax error exactly, which the token stream does not.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		at := max(syntax.Offset-1, 0)
		return nil, &Error{File: file, Line: 1 + bytes.Count(text[:at], []byte("\n")), Cause: "not valid JSON: " + syntax.Error() + syntaxHint(text, at)}
	}
	d := decoder{Decoder: jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)), text: text, line: 1}
	root := &node{Info: nodeInfo{file: file}}
	return root, d.fill(root)
}

func syntaxHint(text []byte, at int64) string {
	switch c := text[at]; {
	case c == '/' || c == '#':
		return " (JSON has no comments; use \"description\" or \"$comment\")"
	case (c == '}' || c == ']') && bytes.HasSuffix(bytes.TrimSpace(text[:at]), []byte(",")):
		return " (remove the comma before it)"
	case c == '`':
		return " (remove the Markdown fence)"
	case c == '\'' || c >= utf8.RuneSelf:
		return " (quotes, commas and colons must be the plain ASCII ones, and quotes double)"
	default:
		return ""
	}
}

// decoder reads text that is known to be valid JSON, and counts its lines.
type decoder struct {
	*jsontext.Decoder
	text []byte
	line int
}

func (d *decoder) next() jsontext.Token {
	start := d.InputOffset()
	token, _ := d.ReadToken()
	d.line += bytes.Count(d.text[start:d.InputOffset()], []byte("\n"))
	return token
}

// fill reads the next value into n.
func (d *decoder) fill(n *node) error {
	token := d.next()
	n.Kind, n.Info.line = token.Kind(), d.line
	if !n.IsContainer() {
		if n.Text = token.String(); n.Is(jsonvalue.Number) && !jsonvalue.IsWithinLimits(n.Text) {
			return errorAt(n, "a number may have at most %d characters and an exponent of at most %d", jsonvalue.MaxNumberLength, jsonvalue.MaxExponent)
		}
		return nil
	}
	if d.StackDepth() > jsonvalue.MaxNesting {
		return &Error{File: n.Info.file, Line: d.line, Cause: fmt.Sprintf("nested more than %d levels deep", jsonvalue.MaxNesting)}
	}
	seen := map[string]bool{}
	for d.PeekKind() != '}' && d.PeekKind() != ']' {
		child := &node{Key: strconv.Itoa(len(n.Children)), Info: nodeInfo{parent: n, file: n.Info.file}}
		if n.Is(jsonvalue.Object) {
			child.Key = d.next().String()
			if child.Info.line = d.line; seen[child.Key] {
				return errorAt(child, "the key %s appears twice", quote(child.Key))
			}
			seen[child.Key] = true
		}
		if err := d.fill(child); err != nil {
			return err
		}
		n.Children = append(n.Children, child)
	}
	d.next()
	return nil
}
