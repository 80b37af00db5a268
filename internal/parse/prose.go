package parse

import (
	"regexp"
	"strings"
)

// Prose is ignored, unless it says that the JSON beside it is not the answer. These patterns
// can only cause a re-ask; they never choose between answers.
var (
	exampleIntro = regexp.MustCompile(`(?i)(?:\b(?:for (?:example|instance)|an example|example (?:only|output|record|json)|e\.g\.|hypothetical|placeholder|dummy|made.up|fictional|(?:would|might|could) look)|例如|示例)[^.!?\n。]*\s*(?:` + "`+" + `\w*\s*)?$` +
		`|(?:^|\n)\W*example\W*(?:json\s*)?$` +
		`|\bI(?: can(?:no|'|’)t| could(?: no|n'|n’)t| am unable to|(?:'|’)m unable to| was unable to) (?:read|open|access|help|assist|process|comply)\b`)
	retraction = regexp.MustCompile(`(?i)(?:^|[\n.!?])\W*(?:wait\b|actually,|correction\b|oops\b|scratch that|ignore (?:that|the above))` +
		`|\b(?:that|this|the above)(?:'s|’s| is| was) (?:wrong|incorrect|not (?:right|correct))|\bI made (?:a mistake|an error)|更正`)
)

// nearProse is how much of the prose on either side of an answer is taken to be about it.
const nearProse = 400

func head(s string) string { return s[:min(len(s), nearProse)] }
func tail(s string) string { return s[max(0, len(s)-nearProse):] }

var (
	fenceMark = regexp.MustCompile("(?:```+|~~~+)[\\w-]*")
	tokenMark = regexp.MustCompile(`<\|start_header_id\|>\w+|<\|im_start\|>\w+|<start_of_turn>\w+|<[^<>\s]{1,40}>|\[/?[A-Z_]{3,20}\]`)
)

// classifyProse returns the repairs that are needed to skip text outside the answer.
func classifyProse(text string) repairs {
	var found repairs
	switch text = strings.Trim(text, " \t\r\n"); {
	case text == "":
		return 0
	case text == "```" || text == "```json":
		return fence
	case len(text) > 2*nearProse:
		text = head(text) + tail(text)
	}
	if rest := fenceMark.ReplaceAllString(text, ""); rest != text {
		found, text = found|fence, rest
	}
	if rest := tokenMark.ReplaceAllString(text, ""); rest != text {
		found, text = found|templateToken, rest
	}
	switch {
	case strings.TrimFunc(text, isBlank) != "":
		found |= prose
	case strings.Trim(text, " \t\r\n") != "":
		found |= invisible
	}
	return found
}

// isOnItsOwnLine reports whether a value has a line to itself, or ends one after a colon,
// unlike the citation in "see [1]" or the braces in "an empty {} dictionary".
func isOnItsOwnLine(before, after string) bool {
	before, after = tail(before), head(after)
	before = strings.TrimFunc(before[strings.LastIndexByte(before, '\n')+1:], isBlank)
	after, _, _ = strings.Cut(after, "\n")
	leads := classifyProse(before)&prose == 0 || strings.HasSuffix(before, ":") || strings.HasSuffix(before, "：")
	return leads && classifyProse(strings.TrimRight(after, ".;。"))&prose == 0
}

// isObjectMember reports whether a value stands between "key": and a comma or a closing bracket.
func isObjectMember(before, after string) bool {
	next, _ := markAt(after, skipBlanks(after, 0))
	return (next == ',' || next == '}') && strings.HasSuffix(strings.TrimSpace(before), `":`)
}
