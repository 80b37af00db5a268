package word_test

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"winnow/internal/source/convert"
	"winnow/internal/source/convert/converttest"
	"winnow/internal/source/convert/sample"
)

type parts = map[string]string

// docx is a file with a body, and other parts by name. The markup needs no prefixes, as they do not count.
func docx(body string, others parts) string {
	files := sample.Related("word/document.xml", others)
	files["word/document.xml"] = sample.OfficePart("document", "<body>"+body+"</body>")
	return sample.Zip(files)
}

func part(markup string) string { return sample.OfficePart("part", markup) }

func p(content ...string) string  { return "<p>" + strings.Join(content, "") + "</p>" }
func text(words string) string    { return run("", words) }
func line(words string) string    { return p(text(words)) }
func set(name, val string) string { return fmt.Sprintf("<%s val=%q/>", name, val) }
func pPr(markup string) string    { return "<pPr>" + markup + "</pPr>" }

func run(properties, words string) string {
	return "<r><rPr>" + properties + "</rPr><t>" + words + "</t></r>"
}

func style(kind, id, markup string) string {
	return fmt.Sprintf("<style type=%q styleId=%q>%s</style>", kind, id, markup)
}

func styles(all ...string) parts { return parts{"styles.xml": part(strings.Join(all, ""))} }

type example struct {
	name, body string
	parts      parts
	want       string
	unread     []string
}

func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			got := converttest.Read(t, convert.Word, docx(e.body, e.parts))
			if got.Text != e.want || !slices.Equal(got.Unread, e.unread) {
				t.Errorf("got  %q, unread %q\nwant %q, unread %q", got.Text, got.Unread, e.want, e.unread)
			}
		})
	}
}

func TestHeadersAndFooters(t *testing.T) {
	margins := parts{
		"header1.xml": part(line("Usual")), "header2.xml": part(line("First")), "header3.xml": part(line("Even")),
		"header4.xml": part(line("Usual")), "footer1.xml": part(line("Foot")),
	}
	withEven := maps.Clone(margins)
	withEven["settings.xml"] = part("<evenAndOddHeaders/>")
	references := `<headerReference type="default" r:id="header1.xml"/><headerReference type="first" r:id="header2.xml"/>` +
		`<headerReference type="even" r:id="header3.xml"/><footerReference type="default" r:id="footer1.xml"/>`
	first := p(pPr("<sectPr>"+references+"</sectPr>"), text("One"))
	check(t, []example{
		{name: "only those in use", body: first, parts: margins, want: "Usual\n\nOne\n\nFoot"},
		{name: "even pages", body: first, parts: withEven, want: "Usual\n\nEven\n\nOne\n\nFoot"},
		{name: "inherited", body: first + line("Two") + "<sectPr><titlePg/></sectPr>", parts: margins, want: "Usual\n\nOne\n\nFoot\n\nFirst\n\nTwo"},
		{
			name: "the same content in another part", parts: margins, want: "Usual\n\nOne\n\nFoot\n\nTwo",
			body: first + line("Two") + `<sectPr><headerReference type="default" r:id="header4.xml"/></sectPr>`,
		},
	})
}

func TestNotes(t *testing.T) {
	notes := part(`<note id="0"><p><r><separator/></r></p></note><note id="7">` + line("Seven") + `</note><note id="3">` + line("Three") + `</note>`)
	all := parts{"footnotes.xml": notes, "endnotes.xml": notes, "comments.xml": part(line("Is this right?"))}
	refer := func(kind, id string) string { return "<r><" + kind + `Reference id="` + id + `"/></r>` }
	check(t, []example{
		{
			name: "numbered in order", parts: all, want: "12[^1][^2][^i]\n\n[^1]: Three\n[^2]: Seven\n\n[^i]: Seven",
			body: p(text("12"), refer("footnote", "3"), refer("footnote", "7"), refer("endnote", "7"), refer("comment", "1")),
		},
		{name: "a deleted reference", body: p(text("a"), "<del>"+refer("footnote", "3")+"</del>", refer("footnote", "7")), parts: all, want: "a[^1]\n\n[^1]: Seven"},
		{
			name: "the section's format", parts: all, want: "a[^C]\n\n[^C]: Seven",
			body: p(text("a"), refer("footnote", "7")) + "<sectPr><footnotePr>" + set("numFmt", "upperLetter") + set("numStart", "3") + "</footnotePr></sectPr>",
		},
		{
			name: "a typed mark", parts: all, want: "a*[^1]\n\nThree\n[^1]: Seven",
			body: p(text("a"), `<r><footnoteReference customMarkFollows="1" id="3"/><t>*</t></r>`, refer("footnote", "7")),
		},
	})
}

func TestInsertedFiles(t *testing.T) {
	const archive = "MIME-Version: 1.0\r\nContent-Type: multipart/related; boundary=b\r\n\r\n--b\r\nContent-Type: text/html\r\n\r\n<p>Inner</p>\r\n--b--\r\n"
	var examples []example
	for name, file := range (parts{"a.html": "<p>Inner</p>", "a.txt": "Inner", "a.mht": archive, "a.docx": docx(line("Inner"), nil)}) {
		examples = append(examples, example{name: path.Ext(name), body: `<altChunk r:id="` + name + `"/><tbl><tr><tc>` + line("After") + "</tc></tr></tbl>", parts: parts{name: file}, want: "Inner\n\n| After |"})
	}
	check(t, append(examples,
		example{name: "in a cell", body: table(row(cell(`<altChunk r:id="a.html"/>`), cell(line("b")))), parts: parts{"a.html": "<p>1</p><p>2</p>"}, want: "| 1 2 | b |"},
		example{
			name: "RTF", body: line("See:") + `<altChunk r:id="a.rtf"/>`, parts: parts{"a.rtf": `{\rtf1 x}`},
			want: "See:\n[Inserted file not shown]", unread: []string{"an inserted file: the format RTF is not supported"},
		},
	))
}

func TestStrictFileWithItsOwnPartNames(t *testing.T) {
	const strict = `xmlns="http://purl.oclc.org/ooxml/wordprocessingml/main" xmlns:r="http://purl.oclc.org/ooxml/officeDocument/relationships"`
	relation := func(kind, target string) string {
		return `<Relationships><Relationship Id="a" Type="http://purl.oclc.org/ooxml/officeDocument/relationships/` + kind + `" Target="` + target + `"/></Relationships>`
	}
	file := sample.Zip(parts{
		"_rels/.rels":              relation("officeDocument", "/text/Main.xml"),
		"text/_rels/main.xml.rels": relation("header", "../top%20part.xml"),
		"top part.xml":             "<hdr " + strict + ">" + line("Top") + "</hdr>",
		`text\main.xml`: "<document " + strict + "><body>" + p(text("10"), run(set("position", "4pt"), "6")) +
			`<sectPr><headerReference type="default" r:id="a"/></sectPr></body></document>`,
	})
	converttest.Want(t, converttest.Read(t, convert.Word, file), "Top\n\n10^6", 0)
}

func TestDeclaredEncoding(t *testing.T) {
	file := sample.Zip(parts{"word/document.xml": `<?xml version="1.0" encoding="ISO-8859-1"?><document>` + line("\xa35") + "</document>"})
	converttest.Want(t, converttest.Read(t, convert.Word, file), "£5", 0)
}

func TestRefusals(t *testing.T) {
	file := sample.Word(line("text"))
	converttest.WantError(t, convert.Word, file[:len(file)/2], "damaged", false)
	converttest.WantError(t, convert.Word, "\xd0\xcf\x11\xe0", "encrypted", false)
	converttest.WantError(t, convert.Word, sample.Zip(parts{"a.txt": "a"}), "no Word document", false)
	converttest.WantError(t, convert.Word, sample.Word(""), "no text", false)
	converttest.WantError(t, convert.Word, sample.Word(line("cut")+"<w:p>"), "damaged", false)
	converttest.WantError(t, convert.Word, docx(line("text"), parts{"styles.xml": "<styles>"}), "damaged", false)
	converttest.WantError(t, convert.Word, sample.Word(strings.Repeat("<a>", 2000)), "nested", false)
	converttest.WantError(t, convert.Word, sample.Word(strings.Repeat(" ", 16<<20)), "unpacks", true)
	outside := `<!DOCTYPE d [<!ENTITY e SYSTEM "other.txt">]><d><t>&e;</t></d>`
	converttest.WantError(t, convert.Word, sample.Zip(parts{"word/document.xml": outside}), "entity", false)

	again := docx(strings.Repeat(`<altChunk r:id="a.docx"/>`, 20), parts{"a.docx": sample.Word(strings.Repeat(" ", 1<<20))})
	converttest.WantError(t, convert.Word, again, "unpacks", true)
}
