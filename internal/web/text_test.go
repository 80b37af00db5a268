package web

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func outline(blocks []block) string {
	var parts []string
	for _, b := range blocks {
		switch {
		case b.Text != nil:
			parts = append(parts, fmt.Sprintf("%d%q", b.Text.Start, b.Text.Text))
		case b.Table != nil:
			parts = append(parts, fmt.Sprint(b.Table))
		case b.Picture != nil:
			parts = append(parts, b.Picture.Name)
		default:
			parts = append(parts, fmt.Sprint("page ", b.Page))
		}
	}
	return strings.Join(parts, ", ")
}

func TestPagesDoNotRunTogether(t *testing.T) {
	wantText(t, outline(textBlocks("Päge 2\f\f450.00 CHF", nil, false)), `page 1, 0"Päge 2", page 2, page 3, 8"450.00 CHF"`)
	wantText(t, mark("Page 2\f450.00 CHF", nil).Before, "Page 2\n\n450.00 CHF")
}

func TestAConvertedFileHasTablesAndPictures(t *testing.T) {
	const document = "é [Picture A] x\nList\n| a | | b\\|c |\n| d |\nEnd"
	pictures := []pictureView{{Name: "A", at: 13}, {Name: "B", at: len(document)}}
	wantText(t, outline(textBlocks(document, pictures, true)), `0"é [Picture A] x\n", A, 16"List\n", [[{22  a} {26 } {28  b\|c}] [{37  d}]], 42"End", B`)
	wantText(t, outline(textBlocks("| a |", nil, false)), `0"| a |"`)
}

// A browser drops the CR of a CRLF, which would move every later mark by one.
func TestTextKeepsItsOffsetsInABrowser(t *testing.T) {
	wantText(t, outline(textBlocks("a\r\nb\rc\xffd\fe", nil, false)), `page 1, 0"a \nb\nc�d", page 2, 9"e"`)
}

func FuzzEachPieceStandsAtItsStart(f *testing.F) {
	for _, seed := range []string{strings.Repeat("語", 20_000), strings.Repeat("a line\r\n", 2000), strings.Repeat("word ", 9000), "| | |\f| a |  |\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, document string) {
		characters := []rune(document)
		for _, b := range textBlocks(document, nil, true) {
			pieces := slices.Concat(b.Table...)
			if b.Text != nil {
				pieces = append(pieces, *b.Text)
			}
			for _, p := range pieces {
				own := string(characters[p.Start:][:utf8.RuneCountInString(p.Text)])
				if !slices.Equal(strings.Fields(own), strings.Fields(p.Text)) || utf8.RuneCountInString(p.Text) > 5*pieceBytes {
					t.Fatalf("the piece at %d is %.40q, and the document has %.40q", p.Start, p.Text, own)
				}
			}
		}
	})
}
