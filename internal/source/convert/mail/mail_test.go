package mail_test

import (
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
		sample.Attachment("c.png", sample.PNG(9, 9)),
		sample.Attachment("d.zip", "PK"),
		"Content-Type: message/rfc822\r\n\r\nSubject: Earlier\r\n\r\nHello"))
	converttest.Want(t, content, headers+strings.Join([]string{"Rich", `[Small image "our logo.png", not shown]`,
		`[Attachment "a.docx"]`, "Letter", `[Attachment "b.xlsx"]`, "# Prices\n| X1 | 899 |", `[Attachment "c.png"]`,
		`[Attachment "d.zip"]`, "[It was not read: files of this kind are not supported]",
		`[Attachment "message/rfc822"]`, "Subject: Earlier", "Hello"}, "\n\n"), 1)
	if len(content.Unread) != 1 || !strings.Contains(content.Unread[0], "d.zip") {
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
		"text/plain":                        "café",
		"text/plain; charset=us-ascii":      "café",
		"text/plain; charset=ISO_8859-1":    "caf\xe9",
		"text/plain; charset=utf-7":         "caf+AOk-",
		"text/plain; charset=utf-16":        "\xfe\xff\x00c\x00a\x00f\x00\xe9",
		"text/html; charset=\"iso-8859-1\"": "<meta charset=gbk>caf\xe9",
		"text/html":                         "<meta charset=latin1>caf\xe9",
	} {
		t.Run(contentType, func(t *testing.T) {
			converttest.Want(t, converttest.Read(t, convert.Email, "Content-Type: "+contentType+"\n\n"+body), "café", 0)
		})
	}
	converttest.Want(t, converttest.Read(t, convert.Email+"; charset=windows-1252", "Subject: caf\xe9\n\ncaf\xe9"), "Subject: café\n\ncafé", 0)
	converttest.Want(t, converttest.Read(t, convert.Email, "Subject: =?gbk?Q?=C1=AA=CF?=\n =?gbk?Q?=EB?=\n\nx"), "Subject: 联想\n\nx", 0)
	converttest.WantError(t, convert.Email, "Subject: =?gbk?Q?=C1=AA=CF?=\n\nx", "not valid gbk", false)
	converttest.WantError(t, convert.Email, "Content-Type: text/plain; charset=gbk\n\ncaf\xe9 au lait", "not valid gbk", false)
	converttest.WantError(t, convert.Email, "Content-Type: text/plain; charset=klingon\n\ncaf\xe9", "not valid UTF-8", false)
	converttest.WantError(t, convert.Email, "Content-Transfer-Encoding: base64\nSubject: x\n\nY2Fm*?ZQ", "damaged", false)
}
