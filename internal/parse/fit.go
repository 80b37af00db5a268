package parse

import (
	"fmt"
	"slices"
	"strconv"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/schema"
)

// maxEncodings bounds how often a value may be JSON inside a string inside JSON.
const maxEncodings = 3

// fitter walks a value beside the schema's shape. Where the schema refuses a value as written
// but allows exactly one thing that it can stand for, the fitter puts that in its place.
type fitter struct {
	*reader
	origin
	path         []step
	syntaxErrors []syntaxError
	moreErrors   int // how many errors are not listed
}

// origin is what is known of the text that a value came from.
type origin struct {
	repairs     repairs
	escapeStyle escapeStyle
	encodings   int
}

// step is a key, or an index if that is not negative.
type step struct {
	key   string
	index int
}

func (f *fitter) refuse(n *node, needsDocument bool, message string) {
	if len(f.syntaxErrors) == maxProblems {
		f.moreErrors++
	} else {
		path := ""
		for _, s := range f.path {
			if s.index >= 0 {
				path += "[" + strconv.Itoa(s.index) + "]"
			} else {
				path = schema.JoinPath(path, s.key)
			}
		}
		f.syntaxErrors = append(f.syntaxErrors, syntaxError{at: n.Info.at, path: path, message: message, needsDocument: needsDocument})
	}
	// The rest of the record is still validated, so null takes the place of this value.
	*n = node{Kind: null, Key: n.Key, Text: "null", Info: n.Info}
}

func (f *fitter) fit(n *node, shape *schema.Shape) {
	if n.Info.flaw != noFlaw && !f.ambiguityIsResolved(n, shape) {
		f.refuse(n, n.Info.flaw.needsDocument(), flawMessages[n.Info.flaw])
		return
	}
	n.Info.flaw = noFlaw
	if !f.opts.NoRepair {
		if n.Kind == text && !shape.AllowsString(n.Text) && f.fitEncoded(n, shape) {
			return
		}
		f.convert(n, shape)
	}
	if n.IsContainer() && len(f.path) >= jsonvalue.MaxNesting {
		f.refuse(n, true, tooDeep)
	}
	switch n.Kind {
	case object:
		f.fitMembers(n, shape)
	case array:
		for i, item := range n.Children {
			f.path = append(f.path, step{index: i})
			f.fit(item, shape.Item(i))
			f.path = f.path[:len(f.path)-1]
		}
	case number:
		if !jsonvalue.IsWithinLimits(n.Text) {
			f.refuse(n, true, fmt.Sprintf("expected a number of at most %d characters and with an exponent of at most %d, found %s",
				jsonvalue.MaxNumberLength, jsonvalue.MaxExponent, excerpt(n.Text)))
		}
	case bare:
		f.refuse(n, true, "expected a JSON value (a string in double quotes, a plain number, true, false or null), found "+excerpt(n.Text))
	}
}

func (f *fitter) ambiguityIsResolved(n *node, shape *schema.Shape) bool {
	switch n.Info.flaw {
	case controlOrBackslash:
		return f.escapeStyle.rawBackslashes
	case markdownOrLiteral:
		_, isChoice := f.speller.choice(shape, n.Text)
		return isChoice || f.escapeStyle.markdownEscapes
	default:
		return false
	}
}

func (f *fitter) fitMembers(n *node, shape *schema.Shape) {
	shape = f.narrow(n, shape)
	if !f.opts.NoRepair {
		f.respellKeys(n, shape)
	}
	if f.opts.Wire || !f.opts.NoRepair {
		count := len(n.Children)
		n.Children = slices.DeleteFunc(n.Children, func(member *node) bool { return meansAbsent(member, shape) })
		if len(n.Children) < count && !f.opts.Wire {
			f.repairs |= nullOptional
		}
	}
	for _, member := range n.Children {
		f.path = append(f.path, step{key: member.Key, index: -1})
		f.fit(member, shape.Member(member.Key))
		f.path = f.path[:len(f.path)-1]
	}
}

// meansAbsent reports whether a member is a null for a field that may be left out but may not be null.
func meansAbsent(member *node, shape *schema.Shape) bool {
	return member.Kind == null && member.Info.flaw == noFlaw && !shape.Member(member.Key).Allows(schema.Null) &&
		slices.ContainsFunc(shape.Forms, func(form *schema.Form) bool {
			property, declared := form.Property(member.Key)
			return declared && !property.Required
		})
}

func (f *fitter) respellKeys(n *node, shape *schema.Shape) {
	if shape.IsMap() { // Its keys are data.
		return
	}
	var written map[string]*node
	for _, member := range n.Children {
		name, ok := f.speller.key(shape, member.Key)
		if !ok || name == member.Key {
			continue
		}
		if written == nil {
			written = byKey(n)
		}
		// Beside the field itself, another spelling is an extra field wherever extras are allowed.
		if written[name] == nil || shape.Member(member.Key) != nil {
			member.Key = name
			f.repairs |= keyCase
		}
	}
	if written != nil {
		f.repairs |= mergeDuplicates(n)
	}
}

// narrow leaves out the alternatives of a union that an object cannot be meant for.
func (f *fitter) narrow(n *node, shape *schema.Shape) *schema.Shape {
	if shape == nil {
		return nil
	}
	objects := 0
	for _, form := range shape.Forms {
		if form.Types&schema.Object != 0 {
			objects++
		}
	}
	if objects < 2 {
		return shape
	}
	possible := slices.DeleteFunc(slices.Clone(shape.Forms), func(form *schema.Form) bool { return !f.mayBe(n, form) })
	if len(possible) == 0 {
		return shape
	}
	return &schema.Shape{Forms: possible}
}

func (f *fitter) mayBe(n *node, form *schema.Form) bool {
	if form.Types&schema.Object == 0 {
		return false
	}
	alone, missing := &schema.Shape{Forms: []*schema.Form{form}}, 0
	for _, property := range form.Properties {
		if property.Required {
			missing++
		}
	}
	for _, member := range n.Children {
		name, _ := f.speller.key(alone, member.Key)
		property, declared := form.Property(name)
		if !declared && form.Closed || member.Kind == text && f.isNoChoice(member.Text, property.Shape) {
			return false
		}
		if property.Required && (member.Kind != null || property.Shape.Allows(schema.Null)) {
			missing--
		}
	}
	return missing <= 0
}

// isNoChoice reports whether a field takes only listed strings, and this is none of them however it is spelt.
func (f *fitter) isNoChoice(written string, shape *schema.Shape) bool {
	if !shape.Allows(schema.String) || shape.AllowsString(written) {
		return false
	}
	_, ok := f.speller.choice(shape, written)
	return !ok
}
