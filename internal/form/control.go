package form

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/schema"
)

// longestLine is the most characters that a control of one line is given.
const longestLine = 60

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// throughBrowser changes text as a page and its form do.
	throughBrowser = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\ufffd")
)

func (e edits) fillControl(f *Field) {
	f.value = f.base
	switch f.Kind {
	case Choice:
		f.listOptions()
	case JSON:
		f.Text = strings.TrimSpace(indent(f.base))
	default:
		f.Text = throughBrowser.Replace(jsonvalue.Text(f.base))
	}
	if typed, ok := e.textOf(f); ok && typed != f.Text {
		f.Text, f.isTyped = typed, true
		if f.Kind == Choice && !slices.ContainsFunc(f.Options, func(o Option) bool { return o.Value == typed }) {
			f.offerAnyway(json.RawMessage(typed))
		}
	}
	redo := e.has(redoName, f.Key)
	if !f.isTyped && !redo {
		return
	}
	switch f.value, f.fault = f.read(); {
	case f.fault != "":
		f.value = jsonvalue.Quote(f.Text)
	case f.value == nil && redo && f.takesEmptyText():
		f.value = jsonvalue.Quote("")
	case f.value == nil && !redo && !isContainer(f.base) && jsonvalue.IsEmpty(f.base):
		f.value = f.base // only spaces were typed
	}
}

// textOf returns what was posted for a control. The schema may have given it choices, or taken them away, since it was drawn.
func (e edits) textOf(f *Field) (string, bool) {
	if text, ok := e.text(f.Name()); ok || f.Kind == JSON {
		return text, ok
	}
	if f.Kind != Choice {
		chosen, ok := e.text(choicePrefix + f.Key)
		return jsonvalue.Text(json.RawMessage(chosen)), ok
	}
	text, ok := e.text(textPrefix + f.Key)
	if !ok || text == throughBrowser.Replace(jsonvalue.Text(f.base)) {
		return "", false
	} else if text = strings.TrimSpace(text); text != "" {
		text = string(jsonvalue.Quote(text))
	}
	return text, true
}

// takesEmptyText reports whether the empty string is the field's only way to say that there is no value.
func (f *Field) takesEmptyText() bool {
	return f.MustBeFilled() && f.Kind != Choice && f.shape.AllowsString("") && f.shape.Format() == ""
}

// read returns the value of a control's text, or says why it has none.
func (f *Field) read() (value json.RawMessage, fault string) {
	bare := strings.TrimSpace(f.Text)
	switch {
	case bare == "":
		return f.noValue(), ""
	case f.Kind == JSON && !jsontext.Value(bare).IsValid():
		return nil, `Is not valid JSON. Text needs "quotes" here, and each bracket must be closed.`
	case f.Kind == Choice && !jsontext.Value(bare).IsValid():
		return nil, "Is not one of the allowed values."
	case f.Kind == JSON, f.Kind == Choice:
		return compact(json.RawMessage(bare)), ""
	case f.Kind == Date:
		return jsonvalue.Quote(readDate(bare)), ""
	case f.isNumeric():
		// Where text is allowed too, a number that cannot be read must not slip through as text.
		if value, fault := readNumber(bare); fault == "" || looksNumeric(bare) || !f.shape.Allows(schema.String) {
			return value, fault
		}
	}
	text := f.asBaseIsWritten()
	value, ok := f.shape.ReadTyped(text, jsonvalue.KindOf(f.base) == jsonvalue.String)
	if !ok || isContainer(value) {
		value = jsonvalue.Quote(text) // the schema's check has the last word
	}
	return value, ""
}

// asBaseIsWritten gives typed text the line ends that the base had, and spaces at its ends only if the base had some.
func (f *Field) asBaseIsWritten() string {
	text, was := f.Text, jsonvalue.Text(f.base)
	if strings.TrimSpace(was) == was {
		text = strings.TrimSpace(text)
	}
	if pairs := strings.Count(was, "\r\n"); pairs > 0 && pairs == strings.Count(was, "\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

// listOptions offers what the schema allows. A base that is not allowed is offered too, so that it is kept.
func (f *Field) listOptions() {
	allowed := f.shape.Options()
	if allowed == nil {
		allowed = []schema.Option{{Value: json.RawMessage("true")}, {Value: json.RawMessage("false")}}
	}
	f.Options = []Option{{}}
	for _, option := range allowed {
		f.Options = append(f.Options, Option{string(option.Value), cmp.Or(option.Title, ValueText(option.Value), "(empty text)")})
	}
	if i := slices.IndexFunc(allowed, func(o schema.Option) bool { return jsonvalue.Equal(o.Value, f.base) }); i >= 0 {
		f.Text = string(allowed[i].Value)
	} else if !isNone(f.base) {
		f.Text = string(f.base)
		f.offerAnyway(f.base)
	}
}

func (f *Field) offerAnyway(value json.RawMessage) {
	f.Options = append(f.Options, Option{string(value), cmp.Or(ValueText(value), "Empty text") + " (not allowed)"})
}

// labelOf is a value as the field's control would show it.
func (f *Field) labelOf(value json.RawMessage) string {
	for _, option := range f.shape.Options() {
		if option.Title != "" && jsonvalue.Equal(option.Value, value) {
			return option.Title
		}
	}
	return ValueText(value)
}

// ValueText is a single value as a person is shown it.
func ValueText(value json.RawMessage) string {
	switch jsonvalue.KindOf(value) {
	case jsonvalue.True:
		return "Yes"
	case jsonvalue.False:
		return "No"
	default:
		return jsonvalue.Text(value)
	}
}
