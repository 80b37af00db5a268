package parse

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A comment is dropped, unless it says that the JSON around it is incomplete or guessed.
var (
	omissionComment = regexp.MustCompile(`(?i)\.\.\.|…|\betc\b|and so on|omitted|truncated|for brevity|\brest of\b|\bremaining\b|\bcontinue[sd]?\b|` +
		`\b\d+ (more|other|further|additional)\b|\b(more|other|further|additional|similar) (\w+ )?(items|lines|rows|entries|records|results|fields|objects|elements|values|\w+s (here|follow|go|below|as))\b|` +
		`^\W*(and |add )?(more|others)\b|repeat for|same for|省略|其余|更多|等等`)
	guessComment = regexp.MustCompile(`(?i)placeholder|\bassum|\bguess|\bdummy\b|made.up|\bunknown\b|\btodo\b|\bdefault|not sure|` +
		`\bnot (found|given|stated|provided|specified|mentioned|available|listed|in the)|\bno \w+ (found|given|stated|provided)|未提供|未知|假设`)
)

// isBlank reports whether a character is a space of any script, or invisible.
func isBlank(r rune) bool {
	return unicode.IsSpace(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r)
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// skipBlanks returns the first offset from at that is not blank. Between tokens, a
// written-out \n is what remains of a line break that was escaped once too often.
func skipBlanks(src string, at int) int {
	for at < len(src) {
		r, size := utf8.DecodeRuneInString(src[at:])
		if r == '\\' && at+1 < len(src) && strings.IndexByte("nrt", src[at+1]) >= 0 {
			size = 2
		} else if !isBlank(r) {
			break
		}
		at += size
	}
	return at
}

func commentAt(src string, at int) bool {
	rest := src[at:]
	return strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*") || strings.HasPrefix(rest, "#")
}

// space steps over whatever may stand between two tokens.
func (p *parser) space() {
	for p.err == nil && p.pos < len(p.src) {
		if c := p.src[p.pos]; c == ' ' || c == '\n' || c == '\t' || c == '\r' {
			p.pos++
			continue
		}
		if p.exact {
			return
		}
		if next := skipBlanks(p.src, p.pos); next > p.pos {
			if p.src[p.pos] == '\\' {
				p.repairs |= badEscape
			} else {
				p.repairs |= invisible
			}
			p.pos = next
			continue
		}
		if !commentAt(p.src, p.pos) {
			return
		}
		p.comment()
	}
}

func (p *parser) comment() {
	end := "\n"
	if strings.HasPrefix(p.src[p.pos:], "/*") {
		end = "*/"
	}
	body, _, closed := strings.Cut(p.src[p.pos+1:], end)
	switch p.reached = max(p.reached, p.pos+len(body)); {
	case !closed:
		p.pos = len(p.src)
	case omissionComment.MatchString(body):
		p.fail(true, "expected every value written out, found a comment that stands in for some: "+excerpt(p.src[p.pos:p.pos+1+len(body)]))
	case p.last != null && guessComment.MatchString(body):
		p.fail(true, "expected only values from the document, found a comment that calls one a guess: "+excerpt(p.src[p.pos:p.pos+1+len(body)]))
	case p.last == text && skipBlanks(p.src, p.lastEnd) == p.pos && strings.Count(body, `"`)%2 == 1:
		p.fail(false, `found what may be a comment or the rest of a string; write no comments, and a quote inside a string as \"`)
	default:
		p.repairs |= comment
		p.pos += 1 + len(body) + len(end)
	}
}
