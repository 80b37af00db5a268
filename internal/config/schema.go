package config

import (
	"bytes"
	"encoding/json"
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

// yamlSource writes a YAML schema as JSON with one value on each line, so that an error's line can be traced back.
func yamlSource(file string, root *node) schemaSource {
	text := toJSON(root, func(s string) string { return s })
	var indented bytes.Buffer
	if json.Indent(&indented, text, "", "") == nil { // If it is nested too deeply, the schema package says so.
		text = indented.Bytes()
	}
	return schemaSource{file, text, appendLines([]int{root.Info.line}, root)}
}

// appendLines appends the line in the file of each line that json.Indent makes of n's children.
func appendLines(lines []int, n *node) []int {
	for _, child := range n.Children {
		lines = appendLines(append(lines, child.Info.keyLine), child)
	}
	if len(n.Children) > 0 {
		lines = append(lines, n.Info.line) // for the closing bracket
	}
	return lines
}

// inlineSource takes JSON that is written in the config file as a scalar.
func inlineSource(file string, n *node) schemaSource {
	source := schemaSource{file: file, json: []byte(n.Text)}
	for range strings.Lines(n.Text) {
		source.lines = append(source.lines, n.Info.line+len(source.lines))
	}
	return source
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
	text := strings.TrimSpace(v.Text)
	switch {
	case v.Kind == mapping:
		return yamlSource(f.loader.file, v.node), true
	case v.Kind == list:
		v.failf("must be a file's path or the schema itself, not a list")
		return schemaSource{}, false
	case strings.HasPrefix(text, "{"):
		return inlineSource(f.loader.file, v.node), true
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
	return yamlSource(path, root), nil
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
