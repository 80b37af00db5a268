package parse

import (
	"fmt"
	"slices"
	"strconv"

	"winnow/internal/task/schema"
)

// maxEncodings bounds how often a value may be JSON inside a string inside JSON.
const maxEncodings = 3

// fitter walks a value beside the schema's shape. Where the schema refuses a value as written
// but allows exactly one thing that it can stand for, the fitter puts that in its place.
type fitter struct {
	*reader
	origin
	path   []step
	faults []fault
	unseen int // faults past the limit
}

// origin is what is known of the text that a value came from.
type origin struct {
	repairs   repairs
	habits    habits
	encodings int
}

// step is a key, or an index if that is not negative.
type step struct {
	key   string
	index int
}

func (f *fitter) refuse(n *node, lossy bool, message string) {
	if len(f.faults) == maxProblems {
		f.unseen++
	} else {
		path := ""
		for _, s := range f.path {
			if s.index >= 0 {
				path += "[" + strconv.Itoa(s.index) + "]"
			} else {
				path = schema.JoinPath(path, s.key)
			}
		}
		f.faults = append(f.faults, fault{at: n.at, path: path, message: message, lossy: lossy})
	}
	// The validator, which is still asked about the rest, must not meet this value.
	*n = node{key: n.key, at: n.at, flaw: n.flaw, text: "null"}
}

func (f *fitter) fit(n *node, shape *schema.Shape) {
	if n.flaw != sound && !f.doubtIsLifted(n, shape) {
		f.refuse(n, n.flaw.lossy(), flawMessages[n.flaw])
		return
	}
	n.flaw = sound
	if !f.opts.NoRepair {
		if n.kind == text && !shape.AllowsString(n.text) && f.fitEncoded(n, shape) {
			return
		}
		f.convert(n, shape)
	}
	if (n.kind == object || n.kind == array) && len(f.path) >= f.opts.Limits.Nesting {
		f.refuse(n, true, tooDeep(f.opts.Limits.Nesting))
	}
	switch n.kind {
	case object:
		f.fitMembers(n, shape)
	case array:
		for i := range n.children {
			f.path = append(f.path, step{index: i})
			f.fit(&n.children[i], shape.Item(i))
			f.path = f.path[:len(f.path)-1]
		}
	case number:
		if limits := f.opts.Limits; !limits.allowNumber(n.text) {
			f.refuse(n, true, fmt.Sprintf("expected a number of at most %d characters and with an exponent of at most %d, found %s",
				limits.NumberLength, limits.Exponent, excerpt(n.text)))
		}
	case bare:
		f.refuse(n, true, "expected a JSON value (a string in double quotes, a plain number, true, false or null), found "+excerpt(n.text))
	}
}

func (f *fitter) doubtIsLifted(n *node, shape *schema.Shape) bool {
	switch n.flaw {
	case controlOrBackslash:
		return f.habits.rawBackslashes
	case markdownOrLiteral:
		_, isChoice := f.speller.choice(shape, n.text)
		return isChoice || f.habits.markdownEscapes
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
		count := len(n.children)
		n.children = slices.DeleteFunc(n.children, func(member node) bool { return meansAbsent(&member, shape) })
		if len(n.children) < count && !f.opts.Wire {
			f.repairs |= nullOptional
		}
	}
	for i := range n.children {
		member := &n.children[i]
		f.path = append(f.path, step{key: member.key, index: -1})
		f.fit(member, shape.Member(member.key))
		f.path = f.path[:len(f.path)-1]
	}
}

// meansAbsent reports whether a member is a null for a field that may be left out but may not be null.
func meansAbsent(member *node, shape *schema.Shape) bool {
	return member.kind == null && member.flaw == sound && !shape.Member(member.key).Allows(schema.Null) &&
		slices.ContainsFunc(shape.Forms, func(form *schema.Form) bool {
			property, declared := form.Property(member.key)
			return declared && !property.Required
		})
}

func isMap(shape *schema.Shape) bool {
	return shape == nil || slices.ContainsFunc(shape.Forms, func(form *schema.Form) bool { return form.Map })
}

func (f *fitter) respellKeys(n *node, shape *schema.Shape) {
	if isMap(shape) { // Its keys are data.
		return
	}
	var written map[string]*node
	for i := range n.children {
		member := &n.children[i]
		name, ok := f.speller.key(shape, member.key)
		if !ok || name == member.key {
			continue
		}
		if written == nil {
			written = n.index()
		}
		// Beside the field itself, another spelling is an extra field wherever extras are allowed.
		if written[name] == nil || shape.Member(member.key) != nil {
			member.key = name
			f.repairs |= keyCase
		}
	}
	if written != nil {
		f.repairs |= n.mergeDuplicates()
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
	for i := range n.children {
		member := &n.children[i]
		name, _ := f.speller.key(alone, member.key)
		property, declared := form.Property(name)
		if !declared && form.Closed || member.kind == text && f.isNoChoice(member.text, property.Shape) {
			return false
		}
		if property.Required && (member.kind != null || property.Shape.Allows(schema.Null)) {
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
