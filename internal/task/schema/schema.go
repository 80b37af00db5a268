// Package schema loads the JSON Schema that a task's records must fit.
//
// A schema is used in three ways. The validator decides whether a record is valid. A Shape, which
// says what is allowed at each place, guides the reading of a reply. The wire schema, which is
// derived from the Shape, is what a provider is sent.
package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"winnow/internal/jsonvalue"
)

// Schema is a compiled schema. It is safe for concurrent use.
type Schema struct {
	text     string
	warnings []string
	shape    *Shape
	wire     string
	strict   bool

	root      *node // as the validator sees it: bundled, in draft 2020-12
	patterns  map[*node]string
	validator *jsonschema.Schema
	recursive bool

	hasDecimals bool
}

// Error says why a schema cannot be used, and where.
type Error struct {
	// File is the referenced file at fault, or empty for the main text.
	File string
	// Line counts from 1, and is 0 when unknown.
	Line int
	// Pointer is the JSON Pointer of the keyword at fault, within its file.
	Pointer string
	Cause   string
}

func (e *Error) Error() string {
	var parts []string
	if e.File != "" {
		parts = append(parts, e.File)
	}
	if e.Line > 0 {
		parts = append(parts, fmt.Sprintf("line %d", e.Line))
	}
	if e.Pointer != "" {
		parts = append(parts, e.Pointer)
	}
	return strings.Join(append(parts, e.Cause), ": ")
}

// ReadFile returns, as UTF-8 JSON, a file in the schema's folder or below it. The path uses slashes.
type ReadFile func(path string) ([]byte, error)

// Compile loads a schema from UTF-8 JSON. A $ref to another file is read with readFile, which may
// be nil. Nothing is ever fetched from a URL. Every error is an *Error.
func Compile(text []byte, readFile ReadFile) (compiled *Schema, err error) {
	defer func() {
		if cause := recover(); cause != nil { // The validator panics on some malformed schemas.
			compiled, err = nil, &Error{Cause: fmt.Sprintf("the schema cannot be compiled: %v", cause)}
		}
	}()
	root, err := decode(text, "")
	if err != nil {
		return nil, err
	}
	if !root.Is(jsonvalue.Object) && !root.Is(jsonvalue.True) {
		return nil, errorAt(root, `a schema is a JSON object, such as {"type": "object", "properties": {}}`)
	}
	b, err := resolveRefs(root, readFile)
	if err != nil {
		return nil, err
	}
	if len(b.files) > 0 {
		b.moveFilesIn()
		b.pointFromRoot()
	}
	old := oldDraft.MatchString(stringAt(root, "$schema"))
	s := &Schema{text: root.String(), root: root, patterns: map[*node]string{}, warnings: keywordWarnings(b.schemas, old)}

	for _, n := range b.schemas {
		modernise(n, old)
		if err := adaptPatterns(n, s.patterns); err != nil {
			return nil, err
		}
	}
	b.pointFromRoot()
	if s.validator, err = compileValidator(root); err != nil {
		return nil, err
	}
	s.recursive = isRecursive(root)

	s.shape = newFlattener().shape([]*node{root})
	if !s.shape.Allows(Object | Array) {
		return nil, errorAt(cmp.Or(root.Get("type"), root), "a record is an object or an array, and this schema allows neither")
	}
	s.warnings = append(s.warnings, shapeWarnings(s.shape)...)
	s.hasDecimals = hasDecimals(s.shape, map[*Shape]bool{})
	s.wire, s.strict = s.deriveWire()
	return s, nil
}

func compileValidator(root *node) (*jsonschema.Schema, error) {
	const address = "mem://schema/"
	compiler := jsonschema.NewCompiler()
	compiler.Draft = jsonschema.Draft2020
	assertFormats(compiler)
	compiler.LoadURL = func(url string) (io.ReadCloser, error) { return nil, fmt.Errorf("%s is outside the schema", url) }
	compiler.RegisterExtension(backtrackingKeyword, nil, backtracking{})
	if err := compiler.AddResource(address, strings.NewReader(root.String())); err != nil {
		return nil, &Error{Cause: err.Error()}
	}
	validator, err := compiler.Compile(address)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return nil, firstMetaSchemaError(root, invalid)
	}
	if err != nil {
		return nil, &Error{Cause: cmp.Or(errors.Unwrap(err), err).Error()}
	}
	return validator, nil
}

// firstMetaSchemaError picks the most specific error about the first keyword that is wrong.
func firstMetaSchemaError(root *node, invalid *jsonschema.ValidationError) *Error {
	if len(invalid.Causes) == 0 {
		at := cmp.Or(follow(root, splitPointer(invalid.InstanceLocation)), root)
		return errorAt(at, "%s", explainMetaSchemaError(at, invalid))
	}
	errs := make([]*Error, len(invalid.Causes))
	for i, cause := range invalid.Causes {
		errs[i] = firstMetaSchemaError(root, cause)
	}
	return slices.MinFunc(errs, func(a, b *Error) int {
		switch {
		case strings.HasPrefix(a.Pointer, b.Pointer+"/"):
			return -1
		case strings.HasPrefix(b.Pointer, a.Pointer+"/"):
			return 1
		default:
			return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Pointer, b.Pointer))
		}
	})
}

func explainMetaSchemaError(at *node, invalid *jsonschema.ValidationError) string {
	switch {
	case at.Key == "required" && isBoolean(at):
		return `"required" is a list of names on the enclosing object, such as "required": ["name"]`
	case strings.HasSuffix(invalid.AbsoluteKeywordLocation, "simpleTypes/enum") && at.Is(jsonvalue.Null):
		return `the type null is written in quotes: "null"`
	case strings.HasSuffix(invalid.AbsoluteKeywordLocation, "simpleTypes/enum"):
		return shorten(at.String()) + " is not a type; the types are string, number, integer, boolean, object, array and null, each named once"
	case strings.HasPrefix(invalid.Message, "expected object or boolean"):
		return `expected a schema, such as {"type": "string"}, found ` + shorten(at.String())
	default:
		return shorten(at.String()) + " is not allowed here: " + invalid.Message
	}
}

// Text returns the schema as compact JSON in its author's order, with referenced files
// bundled in. Compiling it gives an equivalent schema.
func (s *Schema) Text() string { return s.text }

// Wire returns the schema for response_format and tool parameters: an envelope that holds
// either the record or the reason why there is none. It keeps to OpenAI's strict subset
// when that can hold every valid record, and strict says whether it does.
func (s *Schema) Wire() (wire json.RawMessage, strict bool) { return json.RawMessage(s.wire), s.strict }

// Warnings lists what is legal in the schema but probably not what its author wants.
func (s *Schema) Warnings() []string { return slices.Clone(s.warnings) }

// Shape returns the outline of a record.
func (s *Schema) Shape() *Shape { return s.shape }

// IsArray reports whether a record is an array.
func (s *Schema) IsArray() bool { return !s.shape.Allows(Object) }
