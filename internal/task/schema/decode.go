package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"winnow/internal/charset"
)

// Limits on a schema's own text. The validator panics on far larger numbers.
const (
	maxNesting      = 200
	maxNumberLength = 1000
	maxExponent     = 1000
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
	d := decoder{Decoder: json.NewDecoder(bytes.NewReader(text)), text: text, file: file, line: 1}
	d.UseNumber()
	root := &node{file: file}
	return root, d.fill(root, 0)
}

func syntaxHint(text []byte, at int64) string {
	switch c := text[at]; {
	case c == '/' || c == '#':
		return " (JSON has no comments; use \"description\" or \"$comment\")"
	case (c == '}' || c == ']') && bytes.HasSuffix(bytes.TrimSpace(text[:at]), []byte(",")):
		return " (remove the comma before it)"
	case c == '\'' || c >= utf8.RuneSelf:
		return " (quotes, commas and colons must be the plain ASCII ones, and quotes double)"
	default:
		return ""
	}
}

type decoder struct {
	*json.Decoder
	text   []byte
	file   string
	offset int64
	line   int
}

func (d *decoder) next() (json.Token, error) {
	token, err := d.Token()
	if err != nil {
		return nil, &Error{File: d.file, Line: d.line, Cause: "not valid JSON: " + err.Error()}
	}
	d.line += bytes.Count(d.text[d.offset:d.InputOffset()], []byte("\n"))
	d.offset = d.InputOffset()
	return token, nil
}

func (d *decoder) fill(n *node, depth int) error {
	token, err := d.next()
	if err != nil {
		return err
	}
	n.line = d.line
	switch token := token.(type) {
	case string:
		n.kind, n.text = String, token
	case bool:
		n.kind, n.text = Boolean, strconv.FormatBool(token)
	case json.Number:
		n.kind, n.text = Number, token.String()
		if tooLarge(n.text) {
			return n.errorf("a number may have at most %d characters and an exponent of at most %d", maxNumberLength, maxExponent)
		}
	case json.Delim:
		if depth == maxNesting {
			return &Error{File: n.file, Line: n.line, Cause: fmt.Sprintf("nested more than %d levels deep", maxNesting)}
		}
		if n.kind = Array; token == '{' {
			n.kind = Object
		}
		return d.fillChildren(n, depth+1)
	default:
		n.kind, n.text = Null, "null"
	}
	return nil
}

func (d *decoder) fillChildren(n *node, depth int) error {
	seen := map[string]bool{}
	for d.More() {
		child := &node{key: strconv.Itoa(len(n.children)), parent: n, file: n.file}
		if n.kind == Object {
			key, err := d.next()
			if err != nil {
				return err
			}
			child.key, child.line = fmt.Sprint(key), d.line
			if seen[child.key] {
				return child.errorf("the key %s appears twice", quote(child.key))
			}
			seen[child.key] = true
		}
		if err := d.fill(child, depth); err != nil {
			return err
		}
		n.children = append(n.children, child)
	}
	_, err := d.next()
	return err
}

func tooLarge(number string) bool {
	_, digits, found := strings.Cut(strings.ToLower(number), "e")
	exponent, err := strconv.Atoi(digits)
	return len(number) > maxNumberLength || found && (err != nil || exponent > maxExponent || exponent < -maxExponent)
}
