package web

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"

	"winnow/internal/app"
	"winnow/internal/extract"
)

// attemptView is a call, beside the last one about the same text that had a reply. A patch is compared with none.
type attemptView struct {
	app.Attempt
	// Against is that call's number, or 0 if there is none.
	Against int
	// Changes is nil if the two replies are the same.
	Changes []change
	// Told is what a re-ask said about the reply before it.
	Told string
	// Replayed marks the first call of a later round.
	Replayed bool
}

// Took is the call's length in milliseconds, or 0 if that is not known.
func (a attemptView) Took() int64 {
	if a.DurationMS == nil {
		return 0
	}
	return int64(*a.DurationMS)
}

func attemptViews(calls []app.Attempt) []attemptView {
	attempts := make([]attemptView, len(calls))
	lastReplies := map[[2]int]app.Attempt{} // by reading and part
	for i, call := range calls {
		a := attemptView{Attempt: call, Replayed: i > 0 && call.Round != calls[i-1].Round}
		if call.Purpose == string(extract.Reask) && len(call.Messages) > 0 {
			a.Told = extract.AfterDocument(call.Messages[len(call.Messages)-1].Content)
		}
		if call.Reply != nil && call.Patch == nil && call.Outcome != string(extract.Embedded) && call.Outcome != string(extract.ToolCall) {
			text := [2]int{call.Reading, call.Part}
			if last, ok := lastReplies[text]; ok {
				a.Against, a.Changes = last.N, changesBetween(*last.Reply, *call.Reply)
			}
			lastReplies[text] = call
		}
		attempts[i] = a
	}
	return attempts
}

// change is a stretch of text that was removed, added or, with neither set, kept.
type change struct {
	Text           string
	Removed, Added bool
}

var wordPattern = regexp.MustCompile(`(?s)[\pL\pN_.]+|\s+|.`)

// changesBetween compares whole words and numbers. The library compares runes, so each word stands as one.
func changesBetween(before, after string) []change {
	if before == after {
		return nil
	}
	const firstCode = 0x10000 // past the surrogates, which no string can hold
	var words []string
	codes := map[string]rune{}
	encode := func(text string) (encoded []rune) {
		for _, w := range wordPattern.FindAllString(text, -1) {
			if _, known := codes[w]; !known {
				codes[w], words = firstCode+rune(len(words)), append(words, w)
			}
			encoded = append(encoded, codes[w])
		}
		return encoded
	}
	from, to := encode(before), encode(after)
	if firstCode+len(words) > utf8.MaxRune {
		return []change{{Text: before, Removed: true}, {Text: after, Added: true}}
	}

	var changes []change
	for _, diff := range diffmatchpatch.New().DiffMainRunes(from, to, false) {
		var text strings.Builder
		for _, code := range diff.Text {
			text.WriteString(words[code-firstCode])
		}
		changes = append(changes, change{text.String(), diff.Type == diffmatchpatch.DiffDelete, diff.Type == diffmatchpatch.DiffInsert})
	}
	return changes
}
