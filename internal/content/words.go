package content

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
)

// A Box is a rectangle on a page as it is displayed: its left, top, right and bottom edges,
// as fractions of the page's width and height, from the top left corner.
type Box [4]float32

// Union returns the smallest box around both.
func (b Box) Union(other Box) Box {
	return Box{min(b[0], other[0]), min(b[1], other[1]), max(b[2], other[2]), max(b[3], other[3])}
}

// A Word is a range of a text's bytes, and where it is printed on its page.
type Word struct {
	Start, End int
	Box        Box
}

// Words are in the order of their text, and do not overlap.
type Words []Word

// Within returns the words that overlap a range of bytes.
func (w Words) Within(start, end int) Words {
	first, _ := slices.BinarySearchFunc(w, start+1, func(word Word, at int) int { return cmp.Compare(word.End, at) })
	last, _ := slices.BinarySearchFunc(w, end, func(word Word, at int) int { return cmp.Compare(word.Start, at) })
	return w[first:max(first, last)]
}

// boxSteps is how finely a stored box divides its page.
const boxSteps = 10_000

// Encode returns the stored form of the words, which takes about ten bytes for each.
func (w Words) Encode() (encoded []byte) {
	end := 0
	for _, word := range w {
		encoded = binary.AppendVarint(binary.AppendVarint(encoded, int64(word.Start-end)), int64(word.End-word.Start))
		for _, edge := range word.Box {
			encoded = binary.AppendVarint(encoded, int64(math.Round(float64(edge)*boxSteps)))
		}
		end = word.End
	}
	return encoded
}

// DecodeWords is the reverse of [Words.Encode].
func DecodeWords(encoded []byte) (words Words) {
	reader := bytes.NewReader(encoded)
	next := func() int {
		n, _ := binary.ReadVarint(reader) // it was written by Encode
		return int(n)
	}
	for end := 0; reader.Len() > 0; {
		word := Word{Start: end + next()}
		word.End = word.Start + next()
		for i := range word.Box {
			word.Box[i] = float32(next()) / boxSteps
		}
		words, end = append(words, word), word.End
	}
	return words
}
