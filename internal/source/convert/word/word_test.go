package word_test

import (
	"strings"
	"testing"

	"winnow/internal/source/convert"
	"winnow/internal/source/convert/converttest"
	"winnow/internal/source/convert/sample"
)

func TestRefusals(t *testing.T) {
	p := sample.Paragraph
	file := sample.Word(p("text"))
	converttest.WantError(t, convert.Word, file[:len(file)/2], "damaged", false)
	converttest.WantError(t, convert.Word, "\xd0\xcf\x11\xe0", "encrypted", false)
	converttest.WantError(t, convert.Word, sample.Word(""), "no text", false)
	converttest.WantError(t, convert.Word, sample.Word(p("cut")+"<w:p>"), "damaged", false)
	converttest.WantError(t, convert.Word, sample.Word(strings.Repeat("<a>", 2000)), "nested", false)
	converttest.WantError(t, convert.Word, sample.Word(strings.Repeat(" ", 16<<20)), "unpacks", true)
	outside := `<!DOCTYPE d [<!ENTITY e SYSTEM "other.txt">]><d><t>&e;</t></d>`
	converttest.WantError(t, convert.Word, sample.Zip(map[string]string{"word/document.xml": outside}), "entity", false)
}
