package parse

import "slices"

// repairs is a set of the corrections that were needed to read a reply.
type repairs uint32

// Keep these in step with repairNames and docs/reader.md.
const (
	fence repairs = 1 << iota
	prose
	reasoning
	templateToken
	schemaEcho
	wrapper
	repeated
	doubleEncoded
	extraBracket
	missingBracket
	invisible
	comment
	quoteStyle
	unquotedKey
	unquotedValue
	innerQuote
	rawControl
	badEscape
	foreignLiteral
	fullWidth
	extraComma
	missingComma
	duplicateKey
	numberSpelling
	numberInString
	unitRemoved
	literalInString
	numberAsString
	keyCase
	enumCase
	nullOptional
)

var repairNames = [...]string{
	"fence", "prose", "reasoning", "template_token", "schema_echo", "wrapper", "repeated", "double_encoded",
	"extra_bracket", "missing_bracket", "invisible", "comment", "quote_style", "unquoted_key", "unquoted_value", "inner_quote",
	"raw_control", "bad_escape", "foreign_literal", "full_width", "extra_comma", "missing_comma", "duplicate_key",
	"number_spelling", "number_in_string", "unit", "literal_in_string", "number_as_string", "key_case",
	"enum_case", "null_optional",
}

// JoinRepairs unites two lists of repairs, in the usual order.
func JoinRepairs(a, b []string) []string {
	var both repairs
	for _, name := range slices.Concat(a, b) {
		both |= 1 << slices.Index(repairNames[:], name)
	}
	return both.names()
}

func (r repairs) names() []string {
	var names []string
	for i, name := range repairNames {
		if r&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}
