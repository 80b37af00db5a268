package parse

import (
	"strings"
	"unicode"
)

// reasoningMarks are the pairs of tags that models put around their reasoning. A draft there is not an answer.
var reasoningMarks = [...]struct{ open, close string }{
	{"<think>", "</think>"},
	{"<thinking>", "</thinking>"},
	{"<thought>", "</thought>"},
	{"<reasoning>", "</reasoning>"},
	{"<reflection>", "</reflection>"},
	{"<scratchpad>", "</scratchpad>"},
	{"<analysis>", "</analysis>"},
	{"<seed:think>", "</seed:think>"},
	{"[THINK]", "[/THINK]"},
	{"◁think▷", "◁/think▷"},
	{"<|begin_of_thought|>", "<|end_of_thought|>"},
	{"<|START_THINKING|>", "<|END_THINKING|>"},
	{"<|channel|>analysis", "<|channel|>final"},
	{strippedAnalysis, "assistantfinal"},
}

// strippedAnalysis opens a reply of gpt-oss whose special tokens a server has removed.
const strippedAnalysis = "analysis"

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

func indexFold(s, mark string) int {
	for at := 0; ; at++ {
		next := strings.IndexByte(s[at:], mark[0])
		if next < 0 {
			return -1
		}
		if at += next; hasPrefixFold(s[at:], mark) {
			return at
		}
	}
}

// skipReasoning passes over a block of reasoning, if one starts or ends here.
func (s *scanner) skipReasoning() bool {
	rest := s.src[s.pos:]
	if c := rest[0]; c != '<' && c != '[' && c != "◁"[0] && (c != 'a' || s.pos > 0 && !strings.HasPrefix(rest, "assistantfinal")) || s.encodings > 0 {
		return false
	}
	for _, marks := range reasoningMarks {
		switch {
		case hasPrefixFold(rest, marks.close):
			// The opening mark was part of the prompt, so everything up to here was a draft.
			s.answers, s.unrelated, s.outerRepairs = nil, unrelatedValue{}, 0
			s.pos += len(marks.close)
		case !hasPrefixFold(rest, marks.open), marks.open == strippedAnalysis && !unicode.IsUpper(runeAt(rest, len(marks.open))):
			continue
		default:
			end := indexFold(rest, marks.close)
			if end < 0 {
				s.gaveUp = &syntaxError{at: s.pos, message: "expected the answer after the reasoning, found reasoning that never ends", needsDocument: true}
				return true
			}
			s.outerRepairs |= classifyProse(s.src[s.proseFrom:s.pos])
			s.pos += end + len(marks.close)
		}
		s.outerRepairs |= reasoning
		s.proseFrom, s.open = s.pos, 0
		return true
	}
	return false
}

// reasoningEndInside finds the tag that ends the reasoning inside the text of a broken value, or returns -1.
// One in the middle of a line may be part of a string.
func reasoningEndInside(extent string) int {
	if !strings.ContainsAny(extent, "/|") && !strings.Contains(extent, "final") {
		return -1
	}
	for _, marks := range reasoningMarks {
		at := strings.LastIndex(extent, marks.close)
		if at <= 0 {
			continue
		}
		after := extent[at+len(marks.close):]
		if extent[at-1] == '\n' || after == "" || after[0] == '\n' || !strings.ContainsAny(extent[:at], `"'`) {
			return at
		}
	}
	return -1
}
