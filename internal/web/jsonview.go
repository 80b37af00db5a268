package web

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"winnow/internal/parse"
	"winnow/internal/task/schema"
)

// jsonView is a record as text, with each problem on the line that it is about.
type jsonView struct {
	Lines    []jsonLine
	Problems []parse.Problem
}

type jsonLine struct {
	Text     string
	Messages []string
}

// JSON is the editor's second view.
func (e editor) JSON() (view jsonView) {
	for line := range strings.SplitSeq(e.Text, "\n") {
		view.Lines = append(view.Lines, jsonLine{Text: line})
	}
	lines := linesOfPaths(e.Text)
	for _, p := range e.Problems {
		// A value that is missing has no line, so its problem goes to the nearest parent.
		for path := p.Path; p.Line == 0; path = path[:max(0, strings.LastIndexAny(path, ".["))] {
			p.Line = lines[path]
		}
		p.Line = min(p.Line, len(view.Lines))
		message := p.Message
		if _, present := lines[p.Path]; !present {
			message = p.Path + ": " + message
		}
		view.Lines[p.Line-1].Messages = append(view.Lines[p.Line-1].Messages, message)
		view.Problems = append(view.Problems, p)
	}
	return view
}

// linesOfPaths says on which line each value starts, as far as the text is JSON.
func linesOfPaths(text string) map[string]int {
	var (
		lines      = map[string]int{"": 1}
		decoder    = jsontext.NewDecoder(strings.NewReader(text))
		line, read = 1, 0
		walk       func(path string) bool
	)
	walk = func(path string) bool {
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		offset := int(decoder.InputOffset())
		line, read = line+strings.Count(text[read:offset], "\n"), offset
		lines[path] = line

		kind := token.Kind()
		if kind != '{' && kind != '[' {
			return true
		}
		for i := 0; decoder.PeekKind() != '}' && decoder.PeekKind() != ']'; i++ {
			child := fmt.Sprintf("%s[%d]", path, i)
			if kind == '{' {
				name, err := decoder.ReadToken()
				if err != nil {
					return false
				}
				child = schema.JoinPath(path, name.String())
			}
			if !walk(child) {
				return false
			}
		}
		_, err = decoder.ReadToken()
		return err == nil
	}
	walk("")
	return lines
}
