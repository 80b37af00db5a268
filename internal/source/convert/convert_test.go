package convert

import (
	"context"
	"errors"
	"strings"
	"testing"

	"winnow/internal/source/convert/sample"
)

const roomy = 1 << 20

func read(t *testing.T, mediaType, file string) Content {
	t.Helper()
	content, err := Read(t.Context(), mediaType, []byte(file), roomy)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func want(t *testing.T, got Content, text string, images int) {
	t.Helper()
	if got.Text != text || len(got.Images) != images {
		t.Fatalf("got  %q and %d images\nwant %q and %d", got.Text, len(got.Images), text, images)
	}
}

func wantError(t *testing.T, mediaType, file, cause string, isTooLong bool) {
	t.Helper()
	_, err := Read(t.Context(), mediaType, []byte(file), roomy)
	if err == nil || !strings.Contains(err.Error(), cause) || errors.Is(err, ErrTooLong) != isTooLong {
		t.Errorf("got %v, want %q (too long: %v)", err, cause, isTooLong)
	}
}

func TestReads(t *testing.T) {
	for mediaType, reads := range map[string]bool{
		PDF: true, Word: true, Email: true, "Text/HTML; charset=gbk": true, "image/heic": true, "text/plain": false, "": false,
	} {
		if Reads(mediaType) != reads {
			t.Errorf("Reads(%q) is %v", mediaType, !reads)
		}
	}
}

func TestAnEndedContextIsNotTheFilesFault(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, HTML, []byte("x"), roomy); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestHTML(t *testing.T) {
	for page, text := range map[string]string{
		"<title>Shop</title><style>p{}</style><script>x()</script><h2>The\n X1</h2><p>1.6&nbsp;k<b>g</b><br>A &amp; B<!-- no -->": "Shop\n\n## The X1\n\n1.6 kg\nA & B",
		`<p hidden>no<p style="color:red;display: none">no<p>yes <img src="file:///x" alt="a photo"><iframe src="x">no</iframe>`:  "yes [image: a photo]",
		"<ul><li>one<li><li><p>two</ul><pre>a\n  b</pre>":                                                                         "- one\n\n- two\n\na\n  b",
		"<del>999</del> 899<sup></sup> per m<sup>2</sup>":                                                                         "~~999~~ 899 per m^2",
		"<table><tr><th>A<th>B<th>C<tr><td rowspan=2>1<td colspan=2>x<p>y|z<tr><td><td>3<tr><td> </table>end":                     "| A | B | C |\n| 1 | x y\\|z | |\n| | | 3 |\n\nend",
		"<table><tr><td><p>one<p>two<td><table><tr><td>a<td>b</table></table>":                                                    "one\n\ntwo\n\n| a | b |",
		"<meta charset=gbk>\xc1\xaa\xcf\xeb":                                                                                      "联想",
		"<meta charset=gbk>联想":                                                                                                    "联想",
		"\xff\xfeo\x00k\x00":                                                                                                      "ok",
	} {
		t.Run(text, func(t *testing.T) { want(t, read(t, HTML, page), text, 0) })
	}
	want(t, read(t, HTML+"; charset=windows-1252", "caf\xe9"), "café", 0)
	wantError(t, HTML, "caf\xe9", "not valid UTF-8", false)
	wantError(t, HTML, "<script>render()</script>", "no text", false)
	wantError(t, HTML, strings.Repeat("x", roomy+1), "1 MiB", true)
	wantError(t, HTML, strings.Repeat("<b>", 500)+strings.Repeat("<p>x", 10_000), "tags", true)
}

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
	want(t, read(t, Word, file), "Acme Ltd\n\nIt weighs 1.6 kg[^2]\n- Light\n\n| a b | | c |\n\n[^2]: Empty.", 0)
	pasted := map[string]string{"word/document.xml": sample.WordPart(p("Scan")), "word/media/image1.png": sample.PNG(9, 9), "word/media/image2.png": sample.PNG(600, 800)}
	want(t, read(t, Word, sample.Zip(pasted)), "Scan", 1)

	wantError(t, Word, file[:len(file)/2], "damaged", false)
	wantError(t, Word, "\xd0\xcf\x11\xe0", "encrypted", false)
	wantError(t, Word, sample.Word(""), "no text", false)
	wantError(t, Word, sample.Word(p("cut")+"<w:p>"), "damaged", false)
	wantError(t, Word, sample.Word(strings.Repeat("<a>", 2000)), "nested", false)
	wantError(t, Word, sample.Word(strings.Repeat(" ", minUnpacked)), "unpacks", true)
	outside := `<!DOCTYPE d [<!ENTITY e SYSTEM "other.txt">]><d><t>&e;</t></d>`
	wantError(t, Word, sample.Zip(map[string]string{"word/document.xml": outside}), "entity", false)
}

func TestEmail(t *testing.T) {
	const headers = "From: shop@example.com\nSubject: Offer\n\n"
	plain := "From x Mon\nSubject: =?gb2312?B?warP6w==?=\n X1\nReceived: by a relay\nContent-Type: text/plain; charset=iso-8859-1\n" +
		"Content-Transfer-Encoding: quoted-printable\n\ncaf=E9 au=\n lait\n"
	want(t, read(t, Email, plain), "Subject: 联想 X1\n\ncafé au lait", 0)
	want(t, read(t, Email, strings.ReplaceAll(plain, "\n", "\r")), "Subject: 联想 X1\n\ncafé au lait", 0)

	page := sample.Multipart("related", sample.Part("Content-Type: text/html", "<p>Rich</p>"),
		sample.Part("Content-Type: image/png; name=our logo.png\r\nContent-ID: <logo>", sample.PNG(90, 30)))
	content := read(t, Email, sample.Email(
		sample.Multipart("alternative", sample.Part("Content-Type: text/plain", "Poor"), page),
		sample.Attachment("a.docx", sample.Word(sample.Paragraph("Letter"))),
		sample.Attachment("b.xlsx", sample.Workbook(sample.Sheet{Name: "Prices", Rows: [][]any{{"X1", 899}}})),
		sample.Attachment("c.png", sample.PNG(9, 9)),
		sample.Attachment("d.zip", "PK"),
		"Content-Type: message/rfc822\r\n\r\nSubject: Earlier\r\n\r\nHello"))
	want(t, content, headers+strings.Join([]string{"Rich", `[Small image "our logo.png", not shown]`,
		`[Attachment "a.docx"]`, "Letter", `[Attachment "b.xlsx"]`, "# Prices\n| X1 | 899 |", `[Attachment "c.png"]`,
		`[Attachment "d.zip"]`, "[It was not read: files of this kind are not supported]",
		`[Attachment "message/rfc822"]`, "Subject: Earlier", "Hello"}, "\n\n"), 1)
	if len(content.Omitted) != 1 || !strings.Contains(content.Omitted[0], "d.zip") {
		t.Errorf("omitted %q", content.Omitted)
	}

	whole := sample.Email(sample.Attachment("a.txt", "some text"))
	wantError(t, Email, strings.TrimSuffix(whole, "--mixed--\r\n"), "cut short", false)
	wantError(t, Email, "Dear all,\nhello", "not an e-mail", false)
	wantError(t, Email, "Subject: x\n\ncaf\xe9", "not valid UTF-8", false)
	wantError(t, Email, sample.Email(sample.Attachment("long.txt", strings.Repeat("x", roomy+1))), "long.txt", true)
}

func TestEmailEncodings(t *testing.T) {
	for contentType, body := range map[string]string{
		"text/plain":                        "café",
		"text/plain; charset=us-ascii":      "café",
		"text/plain; charset=ISO_8859-1":    "caf\xe9",
		"text/plain; charset=utf-7":         "caf+AOk-",
		"text/plain; charset=utf-16":        "\xfe\xff\x00c\x00a\x00f\x00\xe9",
		"text/html; charset=\"iso-8859-1\"": "<meta charset=gbk>caf\xe9",
		"text/html":                         "<meta charset=latin1>caf\xe9",
	} {
		t.Run(contentType, func(t *testing.T) { want(t, read(t, Email, "Content-Type: "+contentType+"\n\n"+body), "café", 0) })
	}
	want(t, read(t, Email+"; charset=windows-1252", "Subject: caf\xe9\n\ncaf\xe9"), "Subject: café\n\ncafé", 0)
	want(t, read(t, Email, "Subject: =?gbk?Q?=C1=AA=CF?=\n =?gbk?Q?=EB?=\n\nx"), "Subject: 联想\n\nx", 0)
	wantError(t, Email, "Subject: =?gbk?Q?=C1=AA=CF?=\n\nx", "not valid gbk", false)
	wantError(t, Email, "Content-Type: text/plain; charset=gbk\n\ncaf\xe9 au lait", "not valid gbk", false)
	wantError(t, Email, "Content-Type: text/plain; charset=klingon\n\ncaf\xe9", "not valid UTF-8", false)
	wantError(t, Email, "Content-Transfer-Encoding: base64\nSubject: x\n\nY2Fm*?ZQ", "damaged", false)
}

func TestCellsKeepTheirDigits(t *testing.T) {
	for _, tt := range []struct{ shown, stored, want string }{
		{"00420", "420", "00420"},
		{"1.23456789012346E+18", "1234567890123456789", "1234567890123456789"},
		{"1234567890123460000", "1234567890123456789", "1234567890123456789"},
		{"0.3", "0.30000000000000004", "0.3"},
		{"1.6 kg", "1.55", "1.55 kg"},
		{"$1,299.50 ", "1299.5", "$1,299.50"},
		{"(13%)", "-0.125", "(12.5%)"},
		{"Mar-24", "45352", "Mar-24"},
		{"2024-03-01", "45352", "2024-03-01"},
		{"TRUE", "1", "TRUE"},
	} {
		if got := unrounded(tt.shown, tt.stored); got != tt.want {
			t.Errorf("%s shown as %q gives %q, want %q", tt.stored, tt.shown, got, tt.want)
		}
	}
}
