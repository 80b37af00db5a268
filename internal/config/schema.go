package config

import (
	"errors"
	"path/filepath"
	"strings"
	"unicode"

	"winnow/internal/task/schema"
)

// schemaText reads a schema, inline or from a file, and stores its canonical text.
func schemaText(into *string) reader {
	return func(v value) {
		files := &schemaFiles{loader: v.loader, dir: filepath.Dir(v.loader.file), sources: map[string]schemaSource{}}
		main, ok := files.main(v)
		if !ok {
			return
		}
		files.sources[""] = main
		compiled, err := schema.Compile(main.json, files.readReferenced)
		if err != nil {
			files.report(v, err)
			return
		}
		*into = compiled.Text()
	}
}

// schemaSource is a schema's JSON, and where it came from.
type schemaSource struct {
	file string
	json []byte
	// lines maps the JSON's lines to the file's. It is nil when they are the same.
	lines []int
}

func (s schemaSource) line(jsonLine int) int {
	if s.lines == nil || jsonLine == 0 {
		return jsonLine
	}
	return s.lines[min(jsonLine, len(s.lines))-1]
}

func sourceOf(file string, n *node) schemaSource {
	text, lines := n.json(func(s string) string { return s })
	return schemaSource{file, text, lines}
}

// schemaFiles is the folder of one schema, as its $refs see it: every file is UTF-8 JSON.
type schemaFiles struct {
	loader *loader
	dir    string
	// sources holds the files read so far, and the main text under "".
	sources map[string]schemaSource
}

// errReported stands for faults in a YAML file that are already among the loader's errors.
var errReported = errors.New("it is not valid YAML")

func (f *schemaFiles) main(v value) (schemaSource, bool) {
	text := strings.TrimSpace(v.text)
	switch {
	case v.kind == mapping:
		return sourceOf(f.loader.file, v.node), true
	case v.kind == list:
		v.failf("must be a file's path or the schema itself, not a list")
		return schemaSource{}, false
	case strings.HasPrefix(text, "{"):
		return schemaSource{f.loader.file, []byte(v.text), v.textLines()}, true
	case strings.ContainsFunc(text, unicode.IsControl):
		v.failf("must be a file's path or the schema itself; put a path with backslashes in single quotes")
		return schemaSource{}, false
	}
	path := f.loader.resolve(text)
	f.dir = filepath.Dir(path)
	source, err := f.read(path)
	if err != nil && !errors.Is(err, errReported) {
		v.failf("cannot read %s: %v", path, err)
	}
	return source, err == nil
}

func (f *schemaFiles) read(path string) (schemaSource, error) {
	text, err := f.loader.readText(path)
	if err != nil {
		return schemaSource{}, err
	}
	if extension := strings.ToLower(filepath.Ext(path)); extension != ".yaml" && extension != ".yml" {
		return schemaSource{file: path, json: []byte(text)}, nil
	}
	root, ok := f.loader.parse(path, text)
	if !ok {
		return schemaSource{}, errReported
	}
	return sourceOf(path, root), nil
}

// readReferenced returns, as JSON, a file that a $ref names.
func (f *schemaFiles) readReferenced(name string) ([]byte, error) {
	local, err := filepath.Localize(name)
	if err != nil {
		return nil, err
	}
	source, err := f.read(filepath.Join(f.dir, local))
	if err != nil {
		return nil, err
	}
	f.sources[name] = source
	return source.json, nil
}

// report places a schema's error in the file that its author wrote.
func (f *schemaFiles) report(v value, err error) {
	e := v.errorf("%v", err)
	if fault, ok := errors.AsType[*schema.Error](err); ok {
		e.Cause = (&schema.Error{Pointer: fault.Pointer, Cause: fault.Cause}).Error()
		if source, ok := f.sources[fault.File]; ok && (fault.Line > 0 || source.file != e.File) {
			e.File, e.Line = source.file, source.line(fault.Line)
		}
	}
	f.loader.errors = append(f.loader.errors, e)
}
