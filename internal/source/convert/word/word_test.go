package word_test

import (
	"strings"
	"testing"

	"winnow/internal/source/convert"
	"winnow/internal/source/convert/converttest"
	"winnow/internal/source/convert/sample"
)

func TestWord(t *testing.T) {
	p := sample.Paragraph
	file := sample.Zip(map[string]string{
		"word/header1.xml": sample.WordPart(p("Acme Ltd")),
		"word/document.xml": sample.WordPart(`<w:p><w:r><w:t>It wei</w:t></w:r><w:r><w:t xml:space="preserve">ghs </w:t></w:r>` +
			`<w:moveFrom><w:r><w:t>2</w:t></w:r></w:moveFrom><w:del><w:r><w:delText>3</w:delText></w:r></w:del>` +
			`<w:ins><w:r><w:t>1.6</w:t><w:tab/><w:t>kg</w:t></w:r></w:ins><w:footnoteReference w:id="2"/></w:p>` +
			`<w:p><w:pPr><w:numPr/></w:pPr><w:r><w:instrText>HYPERLINK x</w:instrText><w:t>Light</w:t></w:r></w:p>` +
			`<w:tbl><w:tr><w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr>` + p("a") + p("b") + `</w:tc><w:tc>` + p("c") + `</w:tc></w:tr></w:tbl>`),
		"word/footnotes.xml": sample.WordPart(`<w:footnote w:id="0"><w:p/></w:footnote><w:footnote w:id="2">` + p("Empty.") + `</w:footnote>`),
	})
	converttest.Want(t, converttest.Read(t, convert.Word, file), "Acme Ltd\n\nIt weighs 1.6 kg[^2]\n- Light\n\n| a b | | c |\n\n[^2]: Empty.", 0)

	converttest.WantError(t, convert.Word, file[:len(file)/2], "damaged", false)
	converttest.WantError(t, convert.Word, "\xd0\xcf\x11\xe0", "encrypted", false)
	converttest.WantError(t, convert.Word, sample.Word(""), "no text", false)
	converttest.WantError(t, convert.Word, sample.Word(p("cut")+"<w:p>"), "damaged", false)
	converttest.WantError(t, convert.Word, sample.Word(strings.Repeat("<a>", 2000)), "nested", false)
	converttest.WantError(t, convert.Word, sample.Word(strings.Repeat(" ", 16<<20)), "unpacks", true)
	outside := `<!DOCTYPE d [<!ENTITY e SYSTEM "other.txt">]><d><t>&e;</t></d>`
	converttest.WantError(t, convert.Word, sample.Zip(map[string]string{"word/document.xml": outside}), "entity", false)
}
