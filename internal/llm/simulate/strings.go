package simulate

import (
	"math/rand/v2"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf8"
)

const maxTextLength = 1 << 16

func (g *generator) text(c constraints) string {
	// An author's own example may meet a pattern that the generator cannot.
	if examples := valuesOf[[]any](c, "examples"); len(examples) > 0 && len(examples[0]) > 0 && g.random.IntN(2) == 0 {
		if example, ok := pick(g.random, examples[0]).(string); ok {
			return example
		}
	}
	least, most := int(min(c.lower(0, "minLength"), maxTextLength)), int(min(c.upper("maxLength"), maxTextLength))
	formats, patterns := valuesOf[string](c, "format"), valuesOf[string](c, "pattern")
	if len(formats) > 0 && (len(patterns) == 0 || g.random.IntN(2) == 0) {
		if text := formatSamples[formats[0]]; text != "" {
			return text
		}
	}
	if len(patterns) > 0 {
		if re, err := syntax.Parse(pick(g.random, patterns), syntax.Perl); err == nil {
			return matchOfLength(re, least, most, g.random)
		}
	}
	text := "stand-in-" + strconv.Itoa(g.random.IntN(1000))
	text += strings.Repeat("x", max(0, least-len(text)))
	return text[max(0, len(text)-most):]
}

// formatSamples holds a valid string for each format.
var formatSamples = map[string]string{
	"date":          "2024-05-17",
	"time":          "09:30:00Z",
	"date-time":     "2024-05-17T09:30:00Z",
	"duration":      "P1D",
	"email":         "stand-in@example.com",
	"idn-email":     "stand-in@example.com",
	"hostname":      "example.com",
	"idn-hostname":  "example.com",
	"uri":           "https://example.com/stand-in",
	"url":           "https://example.com/stand-in",
	"iri":           "https://example.com/stand-in",
	"uri-reference": "https://example.com/stand-in",
	"iri-reference": "https://example.com/stand-in",
	"ipv4":          "192.0.2.1",
	"ipv6":          "2001:db8::1",
	"uuid":          "00000000-0000-4000-8000-000000000000",
	"json-pointer":  "/stand-in",
}

// matchOfLength repeats more and more until the match is long enough.
func matchOfLength(re *syntax.Regexp, least, most int, random *rand.Rand) (text string) {
	for repeats := 1; repeats <= max(1, least); repeats += 1 + repeats/16 {
		var b strings.Builder
		writeMatch(&b, re, repeats, random)
		text = b.String()
		if n := utf8.RuneCountInString(text); n >= least || n > most {
			break
		}
	}
	return text
}

func writeMatch(b *strings.Builder, re *syntax.Regexp, repeats int, random *rand.Rand) {
	times := 1
	switch re.Op {
	case syntax.OpLiteral:
		b.WriteString(string(re.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		b.WriteByte('x')
	case syntax.OpCharClass:
		b.WriteRune(runeIn(re.Rune, random))
	case syntax.OpAlternate:
		writeMatch(b, pick(random, re.Sub), repeats, random)
		return
	case syntax.OpQuest:
		times = random.IntN(2)
	case syntax.OpStar, syntax.OpPlus:
		times = repeats
	case syntax.OpRepeat:
		if times = max(re.Min, repeats); re.Max >= 0 {
			times = min(times, re.Max)
		}
	default:
	}
	for ; times > 0 && b.Len() < maxTextLength; times-- {
		for _, sub := range re.Sub {
			writeMatch(b, sub, repeats, random)
		}
	}
}

// runeIn picks from a class, given as pairs of bounds. It prefers visible ASCII.
func runeIn(bounds []rune, random *rand.Rand) rune {
	var visible []rune
	last := 'x'
	for i := 0; i < len(bounds); i += 2 {
		last = bounds[i]
		for r := max(bounds[i], '!'); r <= min(bounds[i+1], '~'); r++ {
			visible = append(visible, r)
		}
	}
	if len(visible) == 0 {
		return last
	}
	return pick(random, visible)
}
