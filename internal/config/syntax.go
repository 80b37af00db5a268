package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// The parser's time and memory grow with the square of both.
const (
	maxTokens  = 50_000
	maxNesting = 200
)

const spacingAdvice = "use plain spaces and an ASCII colon; this line has look-alikes, as pasted text often does"

// parseSyntax parses YAML that is within the limits. Its error lacks a File.
func parseSyntax(text string) (*ast.File, *Error) {
	// A block of text that ends the file must not depend on the last line break.
	text = strings.TrimSuffix(text, "\n") + "\n"
	tokens := lexer.Tokenize(text)
	if e := checkSize(tokens); e != nil {
		return nil, e
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey()) // the builder reports them all
	if err != nil {
		return nil, syntaxError(text, err)
	}
	return file, nil
}

func checkSize(tokens token.Tokens) *Error {
	brackets, dashes := 0, 0
	for i, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.SequenceEntryType:
			dashes++
			if i == 0 || tokens[i-1].Position.Line != t.Position.Line {
				dashes = 1
			}
		}
		switch {
		case max(brackets, dashes) > maxNesting:
			return &Error{Line: t.Position.Line, Cause: fmt.Sprintf("nested more than %d deep", maxNesting)}
		case i == maxTokens:
			return &Error{Line: t.Position.Line, Cause: fmt.Sprintf("more than %d YAML tokens; keep a large schema in a JSON file", maxTokens)}
		}
	}
	return nil
}

// syntaxError leaves out all the source text that the parser's own error quotes.
func syntaxError(text string, err error) *Error {
	fault, ok := errors.AsType[yaml.Error](err)
	if !ok || fault.GetToken() == nil {
		return &Error{Cause: "not valid YAML"}
	}
	lines := strings.Split(text, "\n")
	line := min(max(fault.GetToken().Position.Line, 1), len(lines))
	message, _, _ := strings.Cut(fault.GetMessage(), `"`)
	message = strings.ReplaceAll(strings.TrimRight(message, ": "), "\t", `\t`)
	return &Error{Line: line, Cause: fmt.Sprintf("not valid YAML (%s); %s", message, adviseOnSyntax(lines[line-1]))}
}

// adviseOnSyntax guesses the fix for a line, since the parser's messages speak of its grammar.
func adviseOnSyntax(line string) string {
	for _, mistake := range []struct{ pattern, advice string }{
		{`^ *\t`, "indent with spaces, not tabs"},
		{`^[^:]*(：|:?[\x{a0}\x{3000}])`, spacingAdvice},
		{"^```", "remove the Markdown fence"},
		{`:\s+[\[{](.*[^"'])?\$\{`, `inside { } or [ ], put a variable in quotes: "${NAME}"`},
		{`:\s+"[^"]*\\`, "a backslash in double quotes starts an escape; use single quotes"},
		{`:\s+(\{\{|[!*&%@\x60])`, "put text that starts with a symbol in quotes"},
		{`^[\s-]*\w+:\s+[^\s\[{"'].*:(\s|$)`, `put text that holds ": " in quotes`},
		{`^[\s-]*\w+:\S`, "write a space after the colon"},
	} {
		if regexp.MustCompile(mistake.pattern).MatchString(line) {
			return mistake.advice
		}
	}
	return "check the indentation, colons, quotes and brackets on this line and those around it"
}
