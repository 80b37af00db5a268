package llm

import (
	"unicode"
	"unicode/utf8"
)

// What a chat template adds to the text, in tokens: typically, and at most.
// The largest known additions are a default system prompt and the instructions
// for calling tools, some hundreds of tokens each.
const (
	typicalPerRequest = 3
	typicalPerMessage = 4
	typicalPerSchema  = 20

	mostPerRequest = 256
	mostPerMessage = 16
	mostPerSchema  = 768
	mostPerCall    = 64
)

// EstimateInput guesses the input tokens that a provider will count for r. It
// includes the schema, which servers that turn it into a grammar do not count.
func (r Request) EstimateInput() int {
	return r.EstimateContent() + r.EstimateFraming(EstimateTokens(string(r.Schema)))
}

// EstimateContent is the part of EstimateInput that is in the messages, the images and the functions.
func (r Request) EstimateContent() int {
	tokens := len(r.Images) * TypicalImageTokens
	for _, m := range r.Messages {
		tokens += EstimateTokens(m.Content)
		for _, c := range m.Calls {
			tokens += typicalPerMessage + EstimateTokens(c.Name) + EstimateTokens(c.Arguments)
		}
	}
	for _, f := range r.Functions {
		tokens += typicalPerSchema + EstimateTokens(f.Description) + EstimateTokens(string(f.Parameters))
	}
	return tokens
}

// EstimateFraming is the rest of EstimateInput, given the tokens of the schema, which many requests share.
func (r Request) EstimateFraming(schemaTokens int) int {
	tokens := typicalPerRequest + len(r.Messages)*typicalPerMessage
	if r.sendsSchema() {
		tokens += typicalPerSchema + schemaTokens
	}
	return tokens
}

// MaxInput bounds the input tokens that r can be billed for. It assumes that a
// token covers at least one byte of text.
func (r Request) MaxInput() int {
	tokens := mostPerRequest + len(r.Images)*MostImageTokens
	for _, m := range r.Messages {
		tokens += mostPerMessage + sentBytes(m.Content) + len(m.CallID) + len(m.Blocks)
		for _, c := range m.Calls {
			tokens += mostPerCall + len(c.ID) + sentBytes(c.Name) + 2*sentBytes(c.Arguments) + len(c.Blocks)
		}
	}
	for _, f := range r.Functions {
		tokens += mostPerSchema + len(f.Description) + 2*len(f.Parameters)
	}
	if r.sendsSchema() {
		// Templates print the schema again, with spaces and indentation.
		tokens += mostPerSchema + 2*len(r.Schema)
	}
	return tokens
}

func (r Request) sendsSchema() bool {
	return r.Dialect.Mode == JSONSchema || r.Dialect.Mode == Tool
}

// sentBytes is the size of text as the model gets it: JSON turns each invalid
// byte into the three bytes of U+FFFD.
func sentBytes(text string) int {
	if utf8.ValidString(text) {
		return len(text)
	}
	size := 0
	for _, r := range text {
		size += utf8.RuneLen(r)
	}
	return size
}

// EstimateTokens guesses how many tokens text takes, without a vocabulary.
// Tokenizers first cut text into runs of one kind of character, so each run is
// counted by its kind and length.
func EstimateTokens(text string) int {
	var total, length int
	var run charKind
	for _, r := range text {
		k := kindOf(r)
		if k != run {
			total += run.cost(length, k)
			run, length = k, 0
		}
		length++
	}
	total += run.cost(length, space)
	return (total + wholeToken - 1) / wholeToken
}

// wholeToken is the unit of charKind.cost, which counts in hundredths.
const wholeToken = 100

type charKind uint8

const (
	space charKind = iota
	lineBreak
	latin
	digit
	punctuation
	alphabetic // letters of other alphabets, and accented ones
	ideograph
	symbol
)

func kindOf(r rune) charKind {
	switch {
	case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z':
		return latin
	case '0' <= r && r <= '9':
		return digit
	case r == ' ', r == '\t':
		return space
	case r == '\n', r == '\r':
		return lineBreak
	case r < utf8.RuneSelf:
		return punctuation
	case 0x2E80 <= r && r <= 0xD7AF, 0xFF00 <= r && r <= 0xFFEF:
		return ideograph
	case unicode.IsLetter(r), unicode.IsMark(r):
		return alphabetic
	default:
		return symbol
	}
}

// cost is the hundredths of a token that a run of length characters takes when next follows it.
func (k charKind) cost(length int, next charKind) int {
	switch k {
	case space:
		if length == 0 || length == 1 && next != digit {
			return 0 // one space joins the word after it
		}
		return wholeToken + 3*(length-1)
	case lineBreak:
		return 50 + 10*length
	case latin:
		// Short words are one token; very long runs are not words at all.
		return wholeToken + 12*max(length-5, 0) + 35*max(length-14, 0)
	case digit:
		return wholeToken * ((length + 2) / 3)
	case punctuation:
		return 55 + 25*length
	case alphabetic:
		return 30 + 30*length
	case ideograph:
		return 90 * length
	default:
		return 150 * length
	}
}
