package config

import (
	"errors"
	"io/fs"
	"strings"
)

// loader gathers a Config and everything that is wrong with it.
type loader struct {
	file      string
	lookupEnv func(string) (string, bool)
	config    Config
	errors    []*Error
}

// Load reads the config file at path and the files that it names. lookupEnv is
// os.LookupEnv outside tests. The error joins one *Error for each fault found.
func Load(path string, lookupEnv func(string) (string, bool)) (*Config, error) {
	l := &loader{file: path, lookupEnv: lookupEnv}
	text, err := l.readText(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, &Error{File: path, Cause: "no such file; run `winnow init` to write one, or name yours with --config"}
	case err != nil:
		return nil, &Error{File: path, Cause: err.Error()}
	}
	if root, ok := l.parse(path, text); ok {
		l.readRoot(value{node: root, loader: l, line: 1})
	}
	if len(l.errors) > 0 {
		return nil, joinErrors(path, l.errors)
	}
	return &l.config, nil
}

func (l *loader) parse(file, text string) (root *node, ok bool) {
	root, found := parseYAML(text)
	for _, e := range found {
		e.File = file
	}
	l.errors = append(l.errors, found...)
	return root, len(found) == 0
}

func (l *loader) readRoot(root value) {
	// Sections name each other's entries, so they are read in this order, whatever the file's.
	later := func(value) {}
	known := keys{"models": later, "mcp_servers": later, "tools": later, "tasks": later}
	for _, c := range root.Children {
		if strings.HasPrefix(c.Key, "x-") { // a place for anchors
			known[c.Key] = later
		}
	}
	root.read(known, "models")
	if root.isSet("models") {
		models := root.at("models")
		models.expands = true
		readEntries(models, &l.config.Models, readModel)
	}
	if root.isSet("mcp_servers") {
		readEntries(root.at("mcp_servers"), &l.config.Servers, readServer)
	}
	if root.isSet("tools") {
		readEntries(root.at("tools"), &l.config.Tools, readTool)
	}
	if root.isSet("tasks") {
		readEntries(root.at("tasks"), &l.config.Tasks, readTask)
	}
}

func readEntries[T any](v value, into *map[string]T, read func(value) T) {
	if v.Kind == mapping && len(v.Children) == 0 {
		v.failf("needs at least one entry")
	}
	named(into, read)(v)
}
