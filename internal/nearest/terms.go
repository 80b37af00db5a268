package nearest

import (
	"hash/fnv"
	"iter"
	"strings"
	"unicode"

	"winnow/internal/task/evidence/fold"
)

const (
	// maxTerms bounds the index and a search. The start of a long document says enough of what kind it is.
	maxTerms = 512
	// stemLength is the number of characters in which forms of a word, and codes of one series, tend to agree.
	stemLength = 4
)

// A term is the hash of a piece of text that two documents can share. Hashes keep the index small.
type term uint64

// termsOf lists the first distinct terms of a text.
func termsOf(text string) []term {
	likely := min(len(text)/2, maxTerms)
	terms, seen := make([]term, 0, likely), make(map[term]bool, likely)
	for piece := range pieces(fold.Text(text)) {
		if t := term(hash(piece)); !seen[t] {
			if seen[t], terms = true, append(terms, t); len(terms) == maxTerms {
				break
			}
		}
	}
	return terms
}

// pieces yields the words, numbers and codes of a folded text. A script that
// has no spaces between words gives its characters and their pairs instead.
func pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var found []string
		for class, run := range runs(text, scriptOf) {
			switch found = found[:0]; class {
			case spaced:
				found = appendWord(found, run)
			case unspaced:
				found = appendCharacters(found, run)
			}
			for _, piece := range found {
				if !yield(piece) {
					return
				}
			}
		}
	}
}

// appendWord appends a word, its stem, and its letters and digits apart, so that 12oz is near 12 oz.
func appendWord(found []string, word string) []string {
	found = append(found, word)
	for _, part := range runs(word, fold.IsDigit[rune]) {
		if part != word {
			found = append(found, part)
		}
	}
	if characters := []rune(word); len(characters) >= stemLength {
		found = append(found, string(characters[:stemLength])+"*")
	}
	return found
}

func appendCharacters(found []string, run string) []string {
	previous := ""
	for _, r := range run {
		found, previous = append(found, string(r), previous+string(r)), string(r)
	}
	return found
}

// script is how a character takes part in words.
type script int

const (
	separator script = iota
	spaced
	unspaced
)

func scriptOf(r rune) script {
	switch {
	case fold.IsUnspaced(r):
		return unspaced
	case fold.InWord(r):
		return spaced
	default:
		return separator
	}
}

// runs cuts a text wherever the class of its characters changes.
func runs[Class comparable](text string, classOf func(rune) Class) iter.Seq2[Class, string] {
	return func(yield func(Class, string) bool) {
		for rest := text; rest != ""; {
			class := classOf(fold.FirstRune(rest))
			end := strings.IndexFunc(rest, func(r rune) bool { return classOf(r) != class })
			if end < 0 {
				end = len(rest)
			}
			if !yield(class, rest[:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// fingerprint is the same for texts that differ only in case, spacing and typography.
func fingerprint(text string) uint64 {
	return hash(strings.Join(strings.FieldsFunc(fold.Text(text), unicode.IsSpace), ""))
}

func hash(text string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(text)) // it never fails
	return h.Sum64()
}
