package e2e

import (
	"fmt"
	"strings"
	"testing"

	"winnow/internal/source/convert/sample"
)

// writeEveryKind fills the folder "in" with documents 1 to 12 as text, and then two as pictures.
func (p *project) writeEveryKind() {
	table := func(delimiter string, n int) string {
		return fmt.Sprintf("id%stext\r\n%05d%[1]s%[3]s\r\n", delimiter, n, listing(n))
	}
	for name, content := range map[string]string{
		"01.jsonl":    row(1),
		"02.json":     "[" + row(2) + "]",
		"03.csv":      "\ufeffStock\r\n" + table(";", 3),
		"04.tsv":      table("\t", 4),
		"05.csv.gz":   sample.Gzip(table(",", 5)),
		"06.xlsx":     sample.Workbook(sample.Sheet{Name: "May", Rows: [][]any{{"ID", "Text"}, {6, listing(6)}}}),
		"07 café.txt": listing(7),
		"08 联想.md":    listing(8),
		"09.html":     "<script>Acme-0</script><p>" + listing(9),
		"10.docx":     sample.Word(sample.Paragraph(listing(10))),
		"11.eml":      sample.Email(sample.Attachment("offer.pdf", sample.PDF(sample.Text(listing(11)))), sample.Attachment("more.zip", "PK")),
		"12.pdf":      sample.PDF(sample.Text("Cover"), sample.Text(listing(12))),
		"13.png":      sample.PNG(60, 40),
		"14.pdf":      sample.PDF(sample.Scan),
		"15.pdf":      "%PDF-1.4 and no more",
		".DS_Store":   "x",
	} {
		p.write("in/"+name, content)
	}
}

func TestAFolderWithEveryKind(t *testing.T) {
	p := newProject(t, settings{main: "images: true"})
	p.writeEveryKind()

	run := p.run("in")
	outcomes := run.ends(append(strings.Fields(strings.Repeat("succeeded ", 14)), "unreadable")...)
	run.says("Skipped 1 item", "see `unread`").prints("more.zip")
	contains(t, "the error", outcomes[14].Error, "15.pdf", "damaged")
	p.wantRows("SELECT id FROM results WHERE record->>'name' <> 'Acme-0' ORDER BY (record->>'weight_kg')::numeric",
		"d1", "d2", "00003", "00004", "00005", "6", "in/07 café.txt", "in/08 联想.md", "in/09.html", "in/10.docx", "in/11.eml", "in/12.pdf")
	var requests strings.Builder
	for _, c := range p.provider.calls() {
		requests.Write(c.body["messages"])
	}
	equal(t, "pictures sent", strings.Count(requests.String(), "data:image/png;base64,"), 1)
	equal(t, "scans sent", strings.Count(requests.String(), "data:image/jpeg;base64,"), 1)

	p.run("in").exits(0)
	p.provider.wantCalls(14)
}

func TestADryRunSendsNothing(t *testing.T) {
	p := newProject(t, settings{task: `prompt: "From {{.Meta.shop}}: {{.Document}}"`})
	p.write("in/a.csv", "id,title,body,shop\n007,X1,light,north\n008,X2,heavy,south\n009,,,east\n")

	p.enqueue("in", "--dry-run", "--show", "1", "--text-field", "title", "--text-field", "body").exits(0).prints(
		"--- 007 (CSV)\n--- meta: {\"shop\":\"north\"}\nFrom north: title: X1\nbody: light\n\nWould be rejected",
		"in/a.csv, line 4", "CSV            3        1       0")
	p.command("enqueue", "laptops", "in").start().exits(2).says(`"id", "title", "body", "shop"`, "--text-field")
	equal(t, "messages", p.messages(), 0)
}
