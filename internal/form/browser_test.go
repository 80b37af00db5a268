package form

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"winnow/internal/parse"
	"winnow/internal/task/schema"
)

// page is a form in a browser, which sends back what it was given as far as HTML lets it.
type page struct {
	*Form
	t      *testing.T
	schema *schema.Schema
	stored string
	// unchecked saves the time of looking for problems.
	unchecked bool
}

func openPage(t *testing.T, schemaText, stored string) page {
	t.Helper()
	s, err := schema.Compile([]byte(schemaText), nil)
	if err != nil {
		t.Fatal(err)
	}
	return page{t: t, schema: s, stored: stored}.post(nil)
}

func (p page) post(posted url.Values) page {
	p.Form = New(p.schema, json.RawMessage(p.stored), posted)
	if !p.unchecked {
		p.Explain(parse.Read(p.Text, p.schema, parse.Options{NoRepair: true}).Problems, nil)
	}
	return p
}

// fields are what a browser posts. It cannot show NUL, drops line ends from an input, and sends the others as CRLF.
func (p page) fields() url.Values {
	posted := url.Values{}
	add := func(name, text, lineEnd string) {
		posted.Add(name, strings.NewReplacer("\x00", "\ufffd", "\r\n", lineEnd, "\r", lineEnd, "\n", lineEnd).Replace(text))
	}
	if p.Root == nil {
		add(recordName, p.Text, "\r\n")
	}
	for _, input := range p.Hidden() {
		add(input.Name, input.Value, "\r\n")
	}
	for field := range p.Root.shown() {
		switch field.Kind {
		case Group:
		case List:
			if field.Pages() != nil {
				posted.Set(field.PageInput(), field.PageValue())
			}
		case Choice:
			selected := field.Options[0]
			for _, option := range field.Options {
				if option.Value == field.Text {
					selected = option
				}
			}
			add(field.Name(), selected.Value, "\r\n")
		case LongText, JSON:
			add(field.Name(), field.Text, "\r\n")
		default:
			add(field.Name(), field.Text, "")
		}
	}
	return posted
}

func (p page) field(key string) *Field {
	p.t.Helper()
	for field := range p.Root.shown() {
		if field.Key == key {
			return field
		}
	}
	p.t.Fatalf("the form shows no field %s; the record is %s", key, p.Text)
	return nil
}

func (p page) sets(name, value string) page {
	posted := p.fields()
	posted.Set(name, value)
	return p.post(posted)
}

func (p page) types(key, text string) page {
	p.t.Helper()
	return p.sets(p.field(key).Name(), text)
}

func (p page) presses(action string) page { return p.sets(actionName, action) }

// saves checks the record that a save would store.
func (p page) saves(want string) page {
	p.t.Helper()
	if got := p.post(p.fields()).Text; got != want {
		p.t.Errorf("the form saves\n%s, want\n%s", got, want)
	}
	return p
}

func (p page) says(key, want string) page {
	p.t.Helper()
	if got := strings.Join(p.field(key).Problems, " "); got != want {
		p.t.Errorf("%s has the problem %q, want %q", key, got, want)
	}
	return p
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
