package parse

import (
	"regexp"
	"slices"
	"strings"
)

// This file tells a backslash that is meant as itself from one that starts \b, \f, \n, \r or \t.

// latexCommands are those that begin like one of JSON's escapes, and whose remaining letters are not a word.
var latexCommands = strings.Fields(`
	bar backslash begin beta bf big bigcap bigcup bigg bigl bigr binom bmatrix bmod boldsymbol bot boxed bullet
	flat footnote forall frac
	nabla neq newcommand newline noindent nonumber notin
	rangle rbrace rceil rfloor rho right rightarrow rightleftharpoons rvert
	tanh tau text textbf textit textrm texttt tfrac therefore theta tilde times triangle`)

// shortLatexCommands count only in a string that holds other LaTeX.
var shortLatexCommands = strings.Fields("ne neg ni nmid not nu ref rm tan to top tt")

var (
	// pathStart matches the end of the text before a Windows path's first backslash.
	pathStart = regexp.MustCompile(`(?:^|[\s"'(=])(?:[A-Za-z]:|\.\.?|%\w+%|HK[A-Z_]+)$`)
	// folderName is a path segment, as opposed to a file name or a sentence before an escape.
	folderName = regexp.MustCompile(`^\.?[\pL\d_$~@&+()-]+(?:\.\d+)*(?: [\pL\d_&+()-]+(?:\.\d+)*){0,2}$`)
	// relativePath is a whole string such as src\main\app.go.
	relativePath = regexp.MustCompile(`^[\w-]+(?:\\[\w-]{2,})+(?:\.\w+)*$`)
	// wholeWord is a regular expression's \bword\b, which JSON reads as two backspaces.
	wholeWord = regexp.MustCompile(`(?:^|[^\\\w])\\b\(?\w[\w|]+\)?\\b`)
	// validPath finds a path that happens to be valid JSON, such as C:\temp\new.txt. The drives Q: and A: are left out, because they usually start a question or an answer.
	validPath = regexp.MustCompile(`(?:^|[\s"'(=])[C-PR-Zc-f]:\\[bfnrt][a-z][\w-]*(?:\\[bfnrt][a-z]|\.[a-z]|\\\\?$)` +
		`|^[C-PR-Zc-f]:\\[bfnrt][a-z](?:[\w-]*$|[\w -]*\\[bfnrt][a-z])` +
		`|^(?:[\w-]+|\.\.?)(?:\\[bfnrt][a-z][\w-]*){2,}\.[a-z]\w{0,3}$`)
)

// mayBePath is a cheap test that saves running validPath on most strings.
func mayBePath(raw string) bool {
	for rest, found := raw, true; found; {
		var before string
		before, rest, found = strings.Cut(rest, `:\`)
		if found && before != "" && !isWordRune(runeBefore(before, len(before)-1)) {
			return true
		}
	}
	return strings.Contains(raw, `\`) && !strings.Contains(raw, " ")
}

// trackPath notes whether the backslash at raw[at] separates the parts of a Windows path.
func (u *unescaper) trackPath(at int) {
	before := u.raw[u.segment:at]
	switch tail := before[max(0, len(before)-32):]; {
	case u.inPath && (folderName.MatchString(before) || u.segment == 0):
	case u.hasStrays:
		u.inPath = isWordRune(runeAt(u.raw, at+1)) && pathStart.MatchString(tail) && (u.segment == 0 || len(before) > 2)
	default:
		u.inPath = u.drivePath && strings.HasSuffix(before, ":") && pathStart.MatchString(tail)
	}
}

// control decides whether \b, \f, \n, \r or \t is a control character or the start of a word.
func (u *unescaper) control(at int) int {
	rest := u.raw[at:]
	command := commandAt(rest)
	if u.inPath && len(command) > 1 && isLower(command[1]) || slices.Contains(latexCommands, command) ||
		rest[1] == 'b' && u.wordBoundaries || u.hasStrays && (u.inPath && rest[1] != 'n' || slices.Contains(shortLatexCommands, command)) {
		if !u.hasStrays {
			u.addFlaw(controlOrBackslash)
		}
		return u.keep()
	}
	if u.hasStrays {
		// \n is certainly a line break only if a capital, a digit or punctuation follows it.
		breaksLine := (rest[1] == 'n' || strings.HasPrefix(rest, `\r\n`)) && (len(command) == 1 || !isLower(command[1]))
		if !breaksLine || u.inPath || u.pattern {
			u.addFlaw(unclearBackslash)
		}
	}
	u.out = append(u.out, "\b\f\n\r\t"[strings.IndexByte("bfnrt", rest[1])])
	return 2
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

// commandAt returns the letters after the backslash that s starts with.
func commandAt(s string) string {
	end := 1
	for end < len(s) && isLower(s[end]|0x20) {
		end++
	}
	return s[1:end]
}
