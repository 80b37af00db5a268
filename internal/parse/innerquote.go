package parse

import (
	"strings"
	"unicode"

	"winnow/internal/jsonvalue"
)

// stringEnd finds the quote that closes a string: the first that is followed by JSON's own
// punctuation and does not close a quotation inside the string. The quotes before it are kept
// as text only if they read as text.
func (p *parser) stringEnd(start int, family string, parent jsonvalue.Kind) (end, size int) {
	inner := innerQuotes{src: p.src, start: start, scanned: start}
	for at := start; ; at = end + size {
		end, size = nextQuote(p.src, at, family)
		p.reached = max(p.reached, end)
		if curly := curlyEnd(p.src, at, end); curly >= 0 && family == `"` && inner.count == 0 && parent == object {
			p.repairs |= quoteStyle
			return curly, len("”")
		}
		closes := size > 0 && endsValue(p.src, end, size, parent)
		switch {
		case size == 0 && inner.count == 0:
			p.pos = end
			p.expected("a closing quote")
			return 0, 0
		case closes && inner.count == 0:
			return end, size
		case closes && !inner.open && inner.readAsText(end):
			p.repairs |= innerQuote
			return end, size
		case size == 0 || closes && (!inner.open || parent == array) || !inner.add(end, size):
			p.pos = inner.first
			p.fail(true, `cannot tell whether this quote ends the string; write a quote inside a string as \", and a comma between values`)
			return 0, 0
		}
	}
}

// curlyEnd finds a ” that was typed for the " closing a string, or returns -1. What follows it
// could not stand inside a JSON string, so nothing valid is read differently.
func curlyEnd(src string, from, quote int) int {
	at := strings.LastIndex(src[from:quote], "”")
	if at < 0 || strings.Count(src[from:quote], "“") >= strings.Count(src[from:quote], "”") {
		return -1
	}
	after := src[from+at+len("”") : quote]
	switch rest := strings.TrimSpace(after); {
	case rest == "," && keyFollows(src, quote, false) && isWordRune(runeAt(src, quote+1)):
	case strings.Contains(after, "\n") && strings.HasPrefix(rest, "}") && quote == len(src):
	default:
		return -1
	}
	return from + at
}

// endsValue reports whether what follows a quote is what follows a value.
func endsValue(src string, quote, size int, parent jsonvalue.Kind) bool {
	at := skipBlanks(src, quote+size)
	gap := src[quote+size : at]
	next, size := markAt(src, at)
	switch {
	case size == 0, next == '}', next == ']':
		return true
	case commentAt(src, at):
		return gap != "" || !strings.ContainsRune(" =(", runeBefore(src, quote)) // but not href="#top"
	case parent == array:
		return next == ',' || next == ')' || gap != "" && quoteFamily(next) != ""
	case next != ',':
		return keyFollows(src, at, strings.Contains(gap, "\n"))
	}
	at = skipBlanks(src, at+size)
	next, size = markAt(src, at)
	return size == 0 || strings.ContainsRune("},.…", next) || commentAt(src, at) || keyFollows(src, at, true) || isAtMostAKey(src[at:])
}

// isAtMostAKey reports whether text is a key at most, as at the end of a reply that was cut off.
func isAtMostAKey(text string) bool {
	return len(text) < maxKeyAhead && strings.HasPrefix(text, `"`) && !strings.ContainsAny(text, "}]")
}

// innerQuotes follows the unescaped quotes inside one string.
type innerQuotes struct {
	src          string
	start, first int
	count        int
	open         bool // inside a quotation
	previousEnd  int
	scanned      int // brackets are counted up to here
	brackets     int
}

// add takes the next quote as text, unless it reads better as a sign of broken structure.
func (q *innerQuotes) add(at, size int) bool {
	if q.count++; q.count == 1 {
		q.first = at
	}
	mark, before, after := runeAt(q.src, at), runeBefore(q.src, at), runeAt(q.src, at+size)
	rest := q.src[skipBlanks(q.src, at+size):]
	next, _ := markAt(rest, 0)
	// A quote before a colon ends a key, so a member was swallowed, unless the text holds an object of its own.
	if !q.countBrackets(at) || next == ':' && q.brackets == 0 {
		return false
	}
	adjoins := at == q.previousEnd
	since := q.src[max(q.start, q.previousEnd):at]
	q.previousEnd = at + size
	switch {
	case q.open:
		q.open = false
		return !isWordRune(after) || !unicode.IsSpace(before) && !adjoins
	case mark == '"' && strings.LastIndexAny(since, "„“") > strings.LastIndex(since, "”") && strings.Count(since, "„")+strings.Count(since, "“") == 1:
		return true // closes a typographer's quotation
	case unicode.IsDigit(before) && mark != '“':
		return true // inches or feet
	case (mark == '\'' || mark == '’') && (unicode.IsLetter(before) && after == ' ' || before == 's' && after == mark):
		return true // a plural's possessive
	case (mark == '\'' || mark == '’') && len(leadingDigits(rest)) == 2 && strings.HasPrefix(rest[2:], "s"):
		return true // a decade
	}
	q.open = true
	followsWord := at > q.start && (isWordRune(before) || strings.ContainsRune(".!?)", before))
	joinsStrings := strings.HasPrefix(rest, "+ ") || strings.HasPrefix(rest, `+"`) || after == '\n' || after == '\r'
	return mark == '“' || !joinsStrings && !adjoins && (!followsWord || isWordRune(after))
}

// countBrackets reports whether the string so far closes no bracket that it did not open.
func (q *innerQuotes) countBrackets(end int) bool {
	for ; q.scanned < end; q.scanned++ {
		switch q.src[q.scanned] {
		case '{', '[':
			q.brackets++
		case '}', ']':
			if q.brackets--; q.brackets < 0 {
				return false
			}
		}
	}
	return true
}

// readAsText is the last check of a string with inner quotes. ""Dune"" may be a title with or without them.
func (q *innerQuotes) readAsText(end int) bool {
	doubled := q.count == 2 && q.first == q.start && q.previousEnd == end
	return !doubled && q.countBrackets(end) && q.brackets == 0
}
