package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"winnow/internal/app"
	"winnow/internal/jsonvalue"
	"winnow/internal/parse"
	"winnow/internal/task"
	"winnow/internal/task/schema"
)

// editor is a record as text, with each problem on the line that it is about.
//
// A handler gets one from [server.recordEditor], [server.questionEditor] or [server.valueEditor], and renders it
// inside a form that has data-check="{{.Here.URL "check"}}". Given the posted fields, the same call reads it back.
type editor struct {
	// Text is the whole record as exact JSON, whichever view it was typed in. It may be saved if there are no Problems.
	Text string
	// Changed says that the record differs from what is stored.
	Changed bool
	// Label and Description are those of a [server.valueEditor]'s value.
	Label, Description string
	// Of tells the check what is edited, and Marks are the values whose confidence and hold are shown.
	Of    string
	Marks []app.FieldValue
	input string

	Lines    []editorLine
	Problems []parse.Problem
	// Cautions do not keep the record from being saved.
	Cautions []parse.Problem
}

type editorLine struct {
	Text     string
	Messages []string
}

func newEditor(text string, problems, cautions []parse.Problem) editor {
	e := editor{Text: text, Cautions: cautions}
	for line := range strings.SplitSeq(text, "\n") {
		e.Lines = append(e.Lines, editorLine{Text: line})
	}
	lines := linesOfPaths(text)
	for _, p := range problems {
		// A value that is missing has no line, so its problem goes to the nearest parent.
		for path := p.Path; p.Line == 0; path = path[:max(0, strings.LastIndexAny(path, ".["))] {
			p.Line = lines[path]
		}
		p.Line = min(p.Line, len(e.Lines))
		message := p.Message
		if _, present := lines[p.Path]; !present {
			message = p.Path + ": " + message
		}
		e.Lines[p.Line-1].Messages = append(e.Lines[p.Line-1].Messages, message)
		e.Problems = append(e.Problems, p)
	}
	return e
}

// Input is the text in a [server.valueEditor]'s control.
func (e editor) Input() string { return e.input }

// WithValues marks the held values, and shows each value's confidence. It is not for a visitor who is judging.
func (e editor) WithValues(values []app.FieldValue) editor {
	e.Marks = values
	return e
}

// checkedEditor checks a text as a story's record. If the task could not be loaded, whyNot is its one problem.
func checkedEditor(version *task.Version, whyNot error, story *app.Story, text string) editor {
	if whyNot != nil {
		return newEditor(text, []parse.Problem{{Message: "the record cannot be checked: " + whyNot.Error()}}, nil)
	}
	checked, problems := version.CheckCorrection(story.Submitted(), text)
	return newEditor(text, problems, checked.Problems)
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

// indented lays a record out for editing, with its numbers as they are spelt.
func indented(record json.RawMessage) string {
	var laidOut bytes.Buffer
	if json.Indent(&laidOut, record, "", "  ") != nil {
		return string(record)
	}
	return laidOut.String()
}

// blankRecord has the schema's required fields, to be filled in.
func blankRecord(s *schema.Schema) json.RawMessage {
	if s.IsArray() {
		return json.RawMessage("[]")
	}
	var members []string
	if forms := s.Shape().Forms; len(forms) > 0 {
		for _, property := range forms[0].Properties {
			if name, err := jsontext.AppendQuote(nil, property.Name); err == nil && property.Required {
				members = append(members, string(name)+":null")
			}
		}
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}")
}

// sameJSON reports whether text differs from a value in no more than spacing, spelling and the order of keys.
func sameJSON(text string, value json.RawMessage) bool {
	return jsontext.Value(text).IsValid() && jsonvalue.Equal(json.RawMessage(strings.TrimSpace(text)), value)
}
