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
	readSection(root, "models", expanding(named(&l.config.Models, readModel)))
	readSection(root, "mcp_servers", named(&l.config.Servers, readServer))
	readSection(root, "tools", named(&l.config.Tools, readTool))
	readSection(root, "tasks", named(&l.config.Tasks, readTask))
}

func readSection(root value, name string, read reader) {
	if !root.isSet(name) {
		return
	}
	v := root.at(name)
	if v.Kind == mapping && len(v.Children) == 0 {
		v.failf("needs at least one entry")
	}
	read(v)
}
