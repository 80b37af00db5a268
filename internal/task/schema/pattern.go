package schema

import (
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v5"

	"winnow/internal/jsonvalue"
)

// backtrackingKeyword takes the place of "pattern" where Go's regexp cannot serve. Zod
// writes lookaheads for e-mail addresses, and Pydantic for decimals.
const backtrackingKeyword = "x-backtracking-pattern"

// backtrackingTimeout is far longer than an ordinary match takes, even on a busy machine.
const backtrackingTimeout = time.Second

// adaptPatterns puts the patterns of a subschema in a form that the validator can compile.
// It records in written how the author spelt each.
func adaptPatterns(n *node, written map[*node]string) error {
	for _, property := range n.Get("patternProperties").List() {
		key, err := asRE2(property.Key)
		if err != nil {
			return errorAt(property, "patternProperties takes regular expressions without lookarounds or backreferences: %v", err)
		}
		property.Info.written, property.Key = &node{Key: property.Key, Text: property.Text}, key
	}
	pattern := n.Get("pattern")
	if !pattern.Is(jsonvalue.String) {
		return nil
	}
	written[n], pattern.Info.written = pattern.Text, &node{Key: pattern.Key, Text: pattern.Text}
	if linear, err := asRE2(pattern.Text); err == nil {
		pattern.Text = linear
		return nil
	}
	if _, err := compileBacktracking(pattern.Text); err != nil {
		return errorAt(pattern, "the pattern is not a regular expression: %v", err)
	}
	pattern.Key = backtrackingKeyword
	return nil
}

func compileBacktracking(pattern string) (*regexp2.Regexp, error) {
	re, err := regexp2.Compile(forUnicodeMode(pattern), regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		// Unicode mode also refuses a brace or a bracket that stands for itself.
		if re, err = regexp2.Compile(pattern, regexp2.ECMAScript); err != nil {
			return nil, err
		}
	}
	re.MatchTimeout = backtrackingTimeout
	return re, nil
}

// backtracking is the validator's extension for backtrackingKeyword.
type backtracking struct{ re *regexp2.Regexp }

func (backtracking) Compile(_ jsonschema.CompilerContext, keywords map[string]any) (jsonschema.ExtSchema, error) {
	pattern, ok := keywords[backtrackingKeyword].(string)
	if !ok {
		return nil, nil
	}
	re, err := compileBacktracking(pattern)
	return backtracking{re}, err
}

func (b backtracking) Validate(ctx jsonschema.ValidationContext, value any) error {
	text, ok := value.(string)
	if !ok {
		return nil
	}
	matched, err := b.re.MatchString(text)
	if err != nil {
		// Under "not", a plain mismatch would pass the value. Validate turns this into a violation.
		panic("a pattern took too long to match")
	}
	if !matched {
		return ctx.Error(backtrackingKeyword, "does not match")
	}
	return nil
}
