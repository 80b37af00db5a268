package draft

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Style is a set of the ways to print text that change its meaning. The zero value is plain text.
type Style uint8

// The styles. Raised counts before Lowered.
const (
	Struck  Style = 1 << iota // ~~old~~
	Raised                    // 10^6, x^(n+1)
	Lowered                   // x_i, but H2O
)

// StrikeMark stands before and after struck text.
const StrikeMark = "~~"

// Spell returns text that stands between two characters, marked if it is raised or lowered.
func (s Style) Spell(before rune, text string, after rune) string {
	return run{style: s, text: text, before: before}.spelling(after)
}

// A run is the text last written, in one style. The draft is complete after every
// write, so the end of a run is written again when more text joins or follows it.
type run struct {
	style      Style
	text       string // if it is raised or lowered
	before     rune   // the character in front of it
	start, end int    // in the draft: start is after the mark that opens struck text, and end after the one that closes it
}

// writeRun writes text after what stands between it and the last run, and joins the two if their style is the same.
func (f *Flow) writeRun(between, text string, style Style) {
	const longestScript = 200 // bounds what is written again
	last, written := f.last, &f.draft.text
	if last.end != written.Len() || between != "" && between != " " {
		last = run{}
	}
	staysStruck := last.style&style&Struck != 0
	if staysStruck {
		written.Truncate(last.end - len(StrikeMark))
	}
	next := run{style: style, text: text}
	if last.isScript() && last.style == style && len(last.text) < longestScript {
		written.Truncate(last.start)
		next.text, between = last.text+between+text, ""
	} else if last.isScript() && between == "" && !next.isScript() && (staysStruck || (last.style|style)&Struck == 0) {
		written.Truncate(last.start)
		after, _ := utf8.DecodeRuneInString(text)
		f.Write(last.spelling(after))
	}
	f.Write(between)
	if style&Struck != 0 && !staysStruck {
		f.Write(StrikeMark)
	}
	next.start = written.Len()
	next.before, _ = utf8.DecodeLastRune(written.Bytes())
	f.Write(next.spelling(' '))
	if style&Struck != 0 {
		f.Write(StrikeMark)
	}
	next.end = written.Len()
	f.last = next
}

func (r run) isScript() bool { return r.style&(Raised|Lowered) != 0 }

// spelling returns the run's text, marked if it is raised or lowered. after is the character that follows it.
func (r run) spelling(after rune) string {
	if !r.isScript() || r.runsOn(after) {
		return r.text
	}
	mark := "_"
	if r.style&Raised != 0 {
		mark = "^"
	}
	if isAll(r.text, isLetterOrDigit) && !isLetterOrDigit(after) {
		return mark + r.text
	}
	return mark + "(" + r.text + ")"
}

var ordinalEndings = []string{"st", "nd", "rd", "th", "er", "re", "ère", "ème", "º", "ª"}

// runsOn reports whether the run means the same without a mark, as in H2O, 1st and Acme®.
func (r run) runsOn(after rune) bool {
	if r.style&Raised == 0 {
		return isAll(r.text, unicode.IsDigit) && (unicode.IsLetter(r.before) || r.before == ')') && !unicode.IsDigit(after)
	}
	return strings.Trim(r.text, "®™℠©*†‡°$€£¥") == "" ||
		unicode.IsDigit(r.before) && !isLetterOrDigit(after) && slices.Contains(ordinalEndings, strings.ToLower(r.text))
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isAll(text string, is func(rune) bool) bool { return strings.TrimFunc(text, is) == "" }
