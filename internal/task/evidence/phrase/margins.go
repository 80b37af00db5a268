package phrase

import (
	"strings"
	"unicode"

	"winnow/internal/task/evidence/fold"
)

// marginLines is how many lines at a page's top or foot may be a running header, a footer or a table's header.
const marginLines = 4

// runningLines returns the starts of the lines that interrupt a text at its page breaks: those
// near a break whose letters, if they have any, are also those of another line.
func runningLines(text string) map[int]bool {
	type line struct {
		start   int
		letters string
	}
	var nearBreak []line
	counts := map[string]int{}
	start := 0
	for page := range strings.SplitAfterSeq(text, string(fold.PageBreak)) {
		var lines []line
		for content := range strings.Lines(page) {
			if fold.HasText(content) {
				lines = append(lines, line{start, strings.Map(keepLetter, content)})
				counts[lines[len(lines)-1].letters]++
			}
			start += len(content)
		}
		nearBreak = append(append(nearBreak, lines[:min(len(lines), marginLines)]...), lines[max(0, len(lines)-marginLines):]...)
	}
	running := map[int]bool{}
	for _, l := range nearBreak {
		running[l.start] = l.letters == "" || counts[l.letters] > 1
	}
	return running
}

func keepLetter(r rune) rune {
	if unicode.IsLetter(r) {
		return r
	}
	return -1
}
