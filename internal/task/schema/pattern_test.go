package schema

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"winnow/internal/jsonvalue"
)

func TestPatternsAreThoseOfECMA262(t *testing.T) {
	type texts = []string
	tests := []struct {
		pattern   string
		good, bad texts
	}{
		{`^\S+$`, texts{"é😀", "a\u200bb"}, texts{"a\u00a0b", "a\vb", "a\u3000b", "a\n"}},
		{`^\d+\s€$`, texts{"5 €", "5\u00a0€", "5\u202f€"}, texts{"٥ €", "5\u0085€"}},
		{`^[^\s,]+$`, texts{"a"}, texts{"\u00a0", ","}},
		{`^[\S ]+$`, texts{"a b"}, texts{"a\u00a0b"}},
		{`^[^\S\n]$`, texts{"\u00a0"}, texts{"\n", "a"}},
		{`^[+-\s-z]$`, texts{"+", "-", "\u00a0", "z"}, texts{"a", ","}},
		{`^.$`, texts{"😀", "\u0085"}, texts{"\n", "\r", "\u2028"}},
		{`^[.]\.\\s\\.$`, texts{`..\s\a`}, texts{`a.\s\a`, `..\ \a`}},
		{`^\w+\b`, texts{"aé"}, texts{"é"}},
		{`^[\b]\cJ\0$`, texts{"\b\n\x00"}, texts{"b\n\x00"}},
		{`^[^]$|^a[]`, texts{"\n"}, texts{"ab"}},
		{`^\uD83D\uDE00[\uD83D\uDE01-\uD83D\uDE03]\u{1F600}$`, texts{"😀😂😀"}, texts{"😀😀😀"}},
		{`^[\p{L}\_-]+\-\p{Han}$`, texts{"é_--联"}, texts{"p{L}-a"}},
		{`^[\w-.\p{L}]+\€$`, texts{"é-.€"}, texts{"{€"}},
	}
	for _, tt := range tests {
		wantStrings(t, "pattern", tt.pattern, tt.good, tt.bad)
		wantStrings(t, "pattern", "(?=)"+tt.pattern, tt.good, tt.bad) // the backtracking engine
	}
	wantStrings(t, "pattern", `(?is)^[[:alpha:]\s].[^]]\Q.\E$`, texts{"A\nb.", "\u00a0\nb."}, texts{"1\nb.", "A\n].", "A\nbc"})
}

func TestSpacesAreThoseOfUnicode(t *testing.T) {
	space, other := regexp.MustCompile("["+ecmaSpace+"]"), regexp.MustCompile("["+ecmaOther+"]")
	for r := rune(0); r <= 0x10000; r++ {
		want := unicode.Is(unicode.Zs, r) || strings.ContainsRune("\t\n\v\f\r\u2028\u2029\ufeff", r)
		if space.MatchString(string(r)) != want || other.MatchString(string(r)) == want {
			t.Errorf("%U is misplaced", r)
		}
	}
}

func TestAModelSeesPatternsAsTheyWereWritten(t *testing.T) {
	for schema, want := range map[string]string{
		`{"patternProperties":{"^\\S+$":{}},"additionalProperties":false}`: `names that match ^\S+$`,
		`{"patternProperties":{"^.\\s.$":{"type":"null"}}}`:                `expected null`,
		`{"propertyNames":{"pattern":"^\\S+$"}}`:                           `a string that matches ^\S+$`,
		`{"additionalProperties":{"not":{"pattern":"\\s"}}}`:               `does not fit {"pattern":"\\s"}`,
	} {
		s := mustCompile(t, schema, nil)
		violations, _ := s.Validate(jsonvalue.Decode(json.RawMessage(`{"a\u00a0b":"\u00a0"}`)), 1)
		if len(violations) != 1 || !strings.Contains(violations[0].Message, want) {
			t.Errorf("%s: got %v, want %s", schema, violations, want)
		}
		if wire, _ := s.Wire(); s.Text() != schema || strings.Contains(string(wire)+s.Partial(), "feff") {
			t.Errorf("%s is shown as %s and %s", schema, s.Text(), wire)
		}
	}
}
