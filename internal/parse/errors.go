package parse

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"winnow/internal/jsonvalue"
	"winnow/internal/texts"
)

const (
	maxProblems = 100
	maxQuoted   = 40
)

// syntaxError is a Problem of syntax whose line and column have not been counted yet.
type syntaxError struct {
	at            int // an offset in the reply
	path          string
	message       string
	needsDocument bool // see Problem.NeedsDocument
}

func (f syntaxError) problem(reply string) Problem {
	before := reply[:min(f.at, len(reply))]
	return Problem{
		Kind:          Syntax,
		Path:          f.path,
		Line:          1 + strings.Count(before, "\n"),
		Column:        1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]),
		Message:       f.message,
		NeedsDocument: f.needsDocument,
	}
}

// flaw marks a value that could be parsed but cannot, or not yet, be accepted.
// The parser goes on past it, so that one re-ask can name every problem.
type flaw uint8

const (
	noFlaw flaw = iota
	holdsNUL
	notUnicode
	badUnicodeEscape
	unclearBackslash
	controlOrBackslash // an ambiguity, resolved if the reply leaves other backslashes unescaped
	markdownOrLiteral  // an ambiguity, resolved if the reply escapes its keys the same way
	twoValues
	elided
	commaInNumber
)

var flawMessages = [...]string{
	holdsNUL:           "expected text, found a NUL character, which cannot be stored; leave it out",
	notUnicode:         "expected text, found half of a surrogate pair or bytes that are not UTF-8; write the whole character",
	badUnicodeEscape:   `expected four hexadecimal digits after \u; write the character itself`,
	unclearBackslash:   `found a backslash that can be read in two ways; write a real backslash as \\ and a line break as \n`,
	controlOrBackslash: `found a path, a formula or a pattern in which \b, \f, \n, \r or \t means a control character; write each real backslash as \\`,
	markdownOrLiteral:  `found \_, which is not a JSON escape; write _ alone, or \\_ for a real backslash`,
	twoValues:          "expected each key once, found this one again with another value",
	elided:             "expected every value written out, found an ellipsis in place of some",
	commaInNumber:      "found commas that may be part of a number; write numbers without separators, and a space after every comma between them",
}

func (f flaw) needsDocument() bool {
	return f == twoValues || f == elided || f == badUnicodeEscape || f == notUnicode
}

var tooDeep = "expected at most " + strconv.Itoa(jsonvalue.MaxNesting) + " levels of nesting, found more"

// excerpt quotes the start of a model's text, in a form that is safe to store and print.
func excerpt(text string) string {
	text = texts.Truncate(text, maxQuoted)
	if strings.Contains(text, `"`) && strconv.CanBackquote(text) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}
