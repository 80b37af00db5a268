package mail_test

import (
	"strconv"
	"strings"
	"testing"

	"winnow/internal/source/convert"
	"winnow/internal/source/convert/converttest"
	"winnow/internal/source/convert/sample"
)

func TestEmail(t *testing.T) {
	const headers = "From: shop@example.com\nSubject: Offer\n\n"
	plain := "From x Mon\nSubject: =?gb2312?B?warP6w==?=\n X1\nReceived: by a relay\nContent-Type: text/plain; charset=iso-8859-1\n" +
		"Content-Transfer-Encoding: quoted-printable\n\ncaf=E9 au=\n lait\n"
	converttest.Want(t, converttest.Read(t, convert.Email, plain), "Subject: 联想 X1\n\ncafé au lait", 0)
	converttest.Want(t, converttest.Read(t, convert.Email, strings.ReplaceAll(plain, "\n", "\r")), "Subject: 联想 X1\n\ncafé au lait", 0)

	page := sample.Multipart("related", sample.Part("Content-Type: text/html", "<p>Rich</p>"),
		sample.Part("Content-Type: image/png; name=our logo.png\r\nContent-ID: <logo>", sample.PNG(90, 30)))
	content := converttest.Read(t, convert.Email, sample.Email(
		sample.Multipart("alternative", sample.Part("Content-Type: text/plain", "Poor"), page),
		sample.Attachment("a.docx", sample.Word(sample.Paragraph("Letter"))),
		sample.Attachment("b.xlsx", sample.Workbook(sample.Sheet{Name: "Prices", Rows: [][]any{{"X1", 899}}})),
		sample.Attachment("c.png", sample.PNG(400, 400)),
		sample.Attachment("d.rar", "PK"),
		"Content-Type: message/rfc822\r\n\r\nSubject: Earlier\r\n\r\nHello"))
	converttest.Want(t, content, headers+strings.Join([]string{"Rich",
		`[Attachment "a.docx"]`, "Letter", `[Attachment "b.xlsx"]`, "# Prices\n| X1 | 899 |", `[Attachment "c.png"]`, "[Picture A]",
		`[Attachment "d.rar"]`, "[It was not read]",
		`[Attachment "message/rfc822"]`, "Subject: Earlier", "Hello"}, "\n\n"), 1)
	if len(content.Unread) != 1 || !strings.Contains(content.Unread[0], "d.rar") {
		t.Errorf("omitted %q", content.Unread)
	}

	whole := sample.Email(sample.Attachment("a.txt", "some text"))
	converttest.WantError(t, convert.Email, strings.TrimSuffix(whole, "--mixed--\r\n"), "cut short", false)
	converttest.WantError(t, convert.Email, "Dear all,\nhello", "not an e-mail", false)
	converttest.WantError(t, convert.Email, "Subject: x\n\ncaf\xe9", "not valid UTF-8", false)
	converttest.WantError(t, convert.Email, sample.Email(sample.Attachment("long.txt", strings.Repeat("x", converttest.MaxText+1))), "long.txt", true)
}

func TestEmailEncodings(t *testing.T) {
	for contentType, body := range map[string]string{
		"text/plain":                            "café",
		"text/plain; charset=us-ascii":          "café",
		"text/plain; charset=ISO_8859-1":        "caf\xe9",
		"text/plain; charset=utf-7":             "caf+AOk-",
		"text/plain; charset=utf-16":            "\xfe\xff\x00c\x00a\x00f\x00\xe9",
		"text/html; charset=\"iso-8859-1\"":     "<meta charset=gbk>caf\xe9",
		"text/plain; charset=UTF_8":             "café",
		"text/plain; charset=unicode-1-1-utf-7": "caf+AOk-",
		"text/plain; format=flowed; delsp=yes":  "ca \nfé",
		"text/html":                             "<meta charset=latin1>caf\xe9",
	} {
		t.Run(contentType, func(t *testing.T) {
			converttest.Want(t, converttest.Read(t, convert.Email, "Content-Type: "+contentType+"\n\n"+body), "café", 0)
		})
	}
	converttest.Want(t, converttest.Read(t, convert.Email+"; charset=windows-1252", "Subject: caf\xe9\n\ncaf\xe9"), "Subject: café\n\ncafé", 0)
	converttest.Want(t, converttest.Read(t, convert.Email, "Subject: =?gbk?Q?=C1=AA=CF?=\n =?gbk?Q?=EB?=\n\nx"), "Subject: 联想\n\nx", 0)
	if got := converttest.Read(t, convert.Email, "Subject: =?gbk?Q?=C1=AA=CF?=\n\nx"); len(got.Unread) != 1 {
		t.Errorf("a broken subject is listed as %q", got.Unread)
	}
	converttest.Want(t, converttest.Read(t, convert.Email, "Subject: a = 12 €\n\n12 €"), "Subject: a = 12 €\n\n12 €", 0)
	converttest.Want(t, converttest.Read(t, convert.Email+"; charset=gbk", "\xff\xfeT\x00o\x00:\x00a\x00\n\x00\n\x00\xe9\x00"), "To: a\n\né", 0)
	converttest.Want(t, converttest.Read(t, convert.Email, "Subject: =?ISO-8859-1?Q?=80?=\nContent-Type: text/plain; charset=ISO-8859-1\n\n\x80"), "Subject: €\n\n€", 0)
	converttest.WantError(t, convert.Email, "Content-Type: text/plain; charset=gbk\n\ncaf\xe9 au lait", "not valid gbk", false)
	converttest.WantError(t, convert.Email, "Content-Type: text/plain; charset=klingon\n\ncaf\xe9", "not valid UTF-8", false)
	converttest.Want(t, converttest.Read(t, convert.Email, "Content-Transfer-Encoding: 8-bit\nSubject: x\n\ncafé"), "Subject: x\n\ncafé", 0)
	converttest.WantError(t, convert.Email, "Content-Transfer-Encoding: base64\nSubject: x\n\nY2Fm*?ZQ", "damaged", false)
}

func TestEmailParts(t *testing.T) {
	const invitation = "BEGIN:VCALENDAR\r\nBEGIN:VTIMEZONE\r\nDTSTART:16010101T030000\r\nEND:VTIMEZONE\r\nBEGIN:VEVENT\r\nUID:77\r\n" +
		"SUMMARY:Review\\, par\r\n t two\r\nDTSTART;TZID=Europe/Oslo:20310304T100000\r\nDTEND;VALUE=DATE:20310305\r\nEND:VEVENT\r\nEND:VCALENDAR"
	for name, c := range map[string]struct{ part, want string }{
		"flowed quotes": {sample.Part("Content-Type: text/plain; format=flowed", "> a \n> b \nc\n-- \nAnn"), "> a b \nc\n-- \nAnn"},
		"cp932":         {sample.Part("Content-Type: text/plain; charset=cp932", "1000\x89\x7e"), "1000円"},
		"a name in Latin-1": {
			sample.Part("Content-Type: text/plain\r\nContent-Disposition: attachment; filename*0*=iso-8859-1''M%E4; filename*1*=rz.txt", "x"), "[Attachment \"März.txt\"]\n\nx",
		},
		"empty HTML": {
			sample.Multipart("alternative", sample.Part("Content-Type: text/plain", "Plain"), sample.Part("Content-Type: text/html", "<p>")), "Plain",
		},
		"an invitation": {
			sample.Multipart("alternative", sample.Part("Content-Type: text/x-amp-html", "Amp"), sample.Part("Content-Type: text/html", "Come"),
				sample.Part("Content-Type: text/calendar", invitation)),
			"Come\n\n[Attachment \"text/calendar\"]\n\nSUMMARY:Review, part two\nDTSTART;TZID=Europe/Oslo:2031-03-04T10:00:00\nDTEND;VALUE=DATE:2031-03-05",
		},
		"a file with no extension": {sample.Attachment("a", sample.Word(sample.Paragraph("x"))), "[Attachment \"a\"]\n\nx"},
		"an archive": {
			sample.Attachment("a.zip", sample.Zip(map[string]string{"b/c.txt": "BMW", "__MACOSX/._c.txt": "\x00"})),
			"[Attachment \"a.zip\"]\n\n[Attachment \"b/c.txt\"]\n\nBMW",
		},
	} {
		t.Run(name, func(t *testing.T) {
			converttest.Want(t, converttest.Read(t, convert.Email, sample.Email(c.part)), "From: shop@example.com\nSubject: Offer\n\n"+c.want, 0)
		})
	}
	many := map[string]string{}
	for i := range 1001 {
		many[strconv.Itoa(i)+".txt"] = ""
	}
	converttest.WantError(t, convert.Email, sample.Email(sample.Attachment("a.zip", sample.Zip(many))), "1000 files", true)
}

func TestEmailPictures(t *testing.T) {
	letter := strings.Repeat("A real letter. ", 10)
	photo, page := sample.PNG(800, 600), sample.PNG(827, 1169)
	related := func(body, picture string) []string {
		return []string{sample.Multipart("related", sample.Part("Content-Type: image/png\r\nContent-ID: <a+b@c>", picture), sample.Part("Content-Type: text/html", body))}
	}
	attached := func(body, picture string) []string {
		return []string{sample.Part("Content-Type: text/plain", body), sample.Attachment("a.png", picture)}
	}
	for name, c := range map[string]struct {
		parts    []string
		end      string
		optional bool
	}{
		"in its place":          {related(letter+`<img src="cid:a+b@c">Bye`, photo), "letter. [Picture A] Bye", true},
		"pasted alone":          {related(`See <img src="cid:a+b@c">`, photo), "See [Picture A]", false},
		"in a signature":        {related(`Yes<p>Kind regards,<p><img src="cid:a+b@c">`, photo), "regards,\n\n[Picture A]", true},
		"not referred to":       {related(letter, photo), "letter.\n\n[Picture A]", true},
		"a photo with a letter": {attached(letter, photo), "[Picture A]", true},
		"a photo with a note":   {attached("See", photo), "[Picture A]", false},
		"a scan with a letter":  {attached(letter, page), `[Attachment "a.png"]`, false},
	} {
		got := converttest.Read(t, convert.Email, sample.Email(c.parts...))
		if !strings.HasSuffix(got.Text, c.end) || len(got.Pictures) != 1 || got.Pictures[0].Optional != c.optional || got.Unread != nil {
			t.Errorf("%s: got %q, %d pictures, unread %q", name, got.Text, len(got.Pictures), got.Unread)
		}
	}
}
