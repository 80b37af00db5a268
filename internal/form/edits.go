package form

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"winnow/internal/jsonvalue"
)

// The names of what a form posts. A prefix is followed by a field's key.
const (
	recordName = "record"    // the text of the JSON view
	baseName   = "form.base" // without it, the base is the stored record
	actionName = "form.do"
	openName   = "form.open" // the keys of the groups without a value that show their fields
	redoName   = "form.redo" // the keys of the fields that are read anew though they were not typed in

	textPrefix   = "v"
	choicePrefix = "c"
	jsonPrefix   = "j"
	orderPrefix  = "form.rows"  // the ids of a list's rows, such as 0-3,5,4
	fromPrefix   = "form.from"  // the first row that a list shows
	addedPrefix  = "form.added" // the names that were added to a group
	namePrefix   = "form.name"  // the name that is about to be added
)

// maxNewRows bounds the work that one short request can ask for.
const maxNewRows = 2000

// edits are what was posted.
type edits url.Values

func newEdits(posted url.Values) edits {
	e := edits{}
	maps.Copy(e, posted)
	return e
}

func (e edits) text(name string) (text string, ok bool) {
	if len(e[name]) == 0 {
		return "", false
	}
	return throughBrowser.Replace(e[name][0]), true
}

func (e edits) number(name string) int {
	text, _ := e.text(name)
	n, _ := strconv.Atoi(text) // 0 will do
	return n
}

func (e edits) has(name, value string) bool { return slices.Contains(e[name], value) }

func (e edits) add(name, value string) { e[name] = append(slices.Clip(e[name]), value) }

// order returns the ids of a list's rows. Unless a sound order was posted, they are those of the base.
func (e edits) order(key string, rows int) []int {
	if text, ok := e.text(orderPrefix + key); ok {
		if ids, ok := parseOrder(text, rows+maxNewRows); ok {
			return ids
		}
	}
	return sequence(rows)
}

func (e edits) setOrder(key string, ids []int) { e[orderPrefix+key] = []string{formatOrder(ids)} }

func sequence(length int) []int {
	ids := make([]int, length)
	for i := range ids {
		ids[i] = i
	}
	return ids
}

func parseOrder(text string, limit int) (ids []int, ok bool) {
	seen := map[int]bool{}
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		from, to, isRange := strings.Cut(run, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		if firstErr != nil || lastErr != nil || last < first || last >= limit {
			return nil, false
		}
		for id := first; id <= last; id++ {
			if seen[id] {
				return nil, false
			}
			seen[id], ids = true, append(ids, id)
		}
	}
	return ids, true
}

func formatOrder(ids []int) string {
	var runs []string
	for len(ids) > 0 {
		length := 1
		for length < len(ids) && ids[length] == ids[0]+length {
			length++
		}
		run := strconv.Itoa(ids[0])
		if length > 1 {
			run += "-" + strconv.Itoa(ids[length-1])
		}
		runs, ids = append(runs, run), ids[length:]
	}
	return strings.Join(runs, ",")
}

// Input is a hidden field of the form.
type Input struct{ Name, Value string }

// Hidden is what must be posted beside the controls that are drawn, for [New] to give this form again.
func (f *Form) Hidden() []Input {
	if f.Root == nil {
		return nil
	}
	drawn := map[*Field]bool{}
	for field := range f.Root.shown() {
		drawn[field] = true
	}
	inputs := []Input{{baseName, string(f.base)}}
	for field := range f.Fields() {
		for _, flag := range []string{openName, redoName} {
			if f.edits.has(flag, field.Key) {
				inputs = append(inputs, Input{flag, field.Key})
			}
		}
		for _, name := range f.edits[addedPrefix+field.Key] {
			inputs = append(inputs, Input{addedPrefix + field.Key, name})
		}
		if field.Kind == List && !slices.Equal(field.ids(), sequence(len(jsonvalue.Items(field.base)))) {
			inputs = append(inputs, Input{orderPrefix + field.Key, formatOrder(field.ids())})
		}
		if field.isTyped && !drawn[field] {
			inputs = append(inputs, Input{field.Name(), field.Text})
		}
	}
	return inputs
}

func indent(value json.RawMessage) string {
	var laidOut bytes.Buffer
	_ = json.Indent(&laidOut, value, "", "  ") // the base is valid, and so is what the fields give
	return laidOut.String()
}
