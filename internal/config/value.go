package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// value is a node at its place in the config file. Reading one never stops at
// a fault: it notes the error and goes on, so that one run reports them all.
type value struct {
	*node
	loader *loader
	line   int // of the value's key
	path   string
	// expands says that ${VAR} is replaced here and below.
	expands bool
}

// A reader checks a value and stores it.
type reader func(value)

// keys says how to read each key that a mapping may have.
type keys map[string]reader

func (v value) errorf(format string, args ...any) *Error {
	return &Error{File: v.loader.file, Line: v.line, Key: v.path, Cause: fmt.Sprintf(format, args...)}
}

func (v value) failf(format string, args ...any) {
	v.loader.errors = append(v.loader.errors, v.errorf(format, args...))
}

func (v value) child(i int) value {
	c := v.Children[i]
	path := itemPath(v.path, i)
	if v.Kind == mapping {
		path = memberPath(v.path, c.Key)
	}
	return value{node: c, loader: v.loader, line: c.Info.keyLine, path: path, expands: v.expands}
}

// at returns the member of that name, or v itself when it has none. So an
// error gets the line that is nearest to its cause.
func (v value) at(name string) value {
	if i := slices.Index(v.Children, v.Get(name)); i >= 0 {
		return v.child(i)
	}
	return v
}

// isSet reports whether a mapping gives that key a value.
func (v value) isSet(name string) bool { return v.Has(name) && !v.at(name).isBlank() }

// isBlank reports whether the value says nothing, as with "rpm:" or "rpm: ${RPM:-}".
func (v value) isBlank() bool {
	if v.IsContainer() {
		return false
	}
	text, err := v.expanded(v.Text)
	return isNull(v.node) || err == nil && strings.TrimSpace(text) == ""
}

// items lists a list's items. A lone value stands for a list of one.
func (v value) items() []value {
	switch {
	case v.isBlank():
		return nil
	case v.Kind != list:
		return []value{v}
	}
	return v.all()
}

// members lists a mapping's members.
func (v value) members() []value {
	if v.Kind != mapping && !v.isBlank() {
		found := "a single value" // Its text is never shown, since it may be an API key.
		if v.Kind == list {
			found = "a list"
		}
		v.failf("must be a mapping of `key: value` pairs, not %s", found)
		return nil
	}
	return v.all()
}

func (v value) all() []value {
	values := make([]value, len(v.Children))
	for i := range values {
		values[i] = v.child(i)
	}
	return values
}

// read reads a mapping. A key with a blank value keeps its default.
func (v value) read(known keys, required ...string) {
	var meant []string // the known keys that unknown ones may be misspellings of
	for _, member := range v.members() {
		read, ok := known[member.Key]
		switch {
		case !ok:
			names := slices.Sorted(maps.Keys(known))
			meant = append(meant, similarChoices(member.Key, names)...)
			member.failf("unknown key; %s", member.adviseOnKey(names))
		case !member.isBlank():
			read(member)
		}
	}
	if v.Kind != mapping && !v.isBlank() {
		return
	}
	for _, name := range required {
		if !v.isSet(name) && !slices.Contains(meant, name) {
			v.failf("%s is required", name)
		}
	}
}

func (v value) adviseOnKey(known []string) string {
	name := v.Key
	switch {
	case slices.Contains(known, "api_key_env") && credentialName.FindString(name) == name:
		return keyAdvice
	case strings.ContainsAny(name, "\u00a0\u3000："):
		return spacingAdvice
	case strings.ContainsAny(name, ":="):
		return "write a colon and a space between a key and its value"
	case name != "" && strings.Trim(name, "0123456789") == "":
		return "inside { }, a comma ends a value; write numbers as 0.15 or 1200"
	case isNull(v.node) && strings.Contains(name, " "):
		return "inside { }, put text that holds a comma in quotes"
	case slices.Contains(known, "models") && slices.Contains(known, "schema") && name != "model" && new(Model).keys()[name] != nil:
		return "this is a key of a model, and goes under models.NAME at the top of the file"
	}
	return suggest(name, known)
}

// section reads a nested mapping.
func section(known keys) reader {
	return func(v value) { v.read(known) }
}

// each reads every item of a list.
func each[T any](into *[]T, read func(value) T) reader {
	return func(v value) {
		for _, item := range v.items() {
			*into = append(*into, read(item))
		}
	}
}

// named reads every member of a mapping whose keys the user chooses.
func named[T any](into *map[string]T, read func(value) T) reader {
	return func(v value) {
		*into = map[string]T{}
		for _, member := range v.members() {
			(*into)[member.Key] = read(member)
		}
	}
}
