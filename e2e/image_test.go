package e2e

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"winnow/internal/source/convert/sample"
)

// noise is a PNG that does not compress.
func noise(t *testing.T, side int) string {
	picture := image.NewGray(image.Rect(0, 0, side, side))
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix)
	var file bytes.Buffer
	must(t, png.Encode(&file, picture))
	return file.String()
}

func TestAnImageGoesToTheModelThatSeesAndAgainWithEachReask(t *testing.T) {
	p := newProject(t, settings{spare: "images: true", task: "models: [main, spare], grounded: [name]"})
	p.provider.script(when(firstTries(1), wrong))
	photo := noise(t, 1200) // too large for one message
	p.run(p.write("photo.png", photo)).exits(0).prints(`"unchecked":["name"]`).says("cannot be checked").ends("succeeded")

	p.wantAttempts("photo.png", "spare fallback schema", "spare reask accepted")
	for _, c := range p.provider.calls() {
		contains(t, "the request", string(c.body["messages"]), "data:image/png;base64,"+base64.StdEncoding.EncodeToString([]byte(photo)))
	}
	p.wantRows("SELECT media_type, length(bytes) > 1e6, unchecked FROM images JOIN results USING (job)", `image/png|t|["name"]`)
	p.run("photo.png").ends("succeeded")
	p.provider.wantCalls(2)
}

func TestAnImageThatNoModelSeesIsRejectedForFreeAndCanBeReplayed(t *testing.T) {
	p := newProject(t, settings{})
	p.worker()
	p.awaitRows("SELECT count(*) FROM jobs", "0")
	p.enqueue(p.listings(1))
	p.publish("winnow.jobs.laptops", noise(t, 20), "Winnow-Id", "photo", "Content-Type", "image/png")
	p.awaitRows("SELECT reason, attempts, error LIKE '%no model of the task sees images%' FROM rejects", "unreadable|0|t")
	p.awaitRows("SELECT id FROM results", "d1")
	p.processes[0].signal(syscall.SIGTERM).exits(0)

	p.configure(settings{main: "images: true"})
	p.winnow("replay", "laptops").exits(0).ends("succeeded")
}

func (c call) images() int { return strings.Count(string(c.body["messages"]), `"image_url":`) }

func TestAPictureThatNoModelSeesIsListedAsUnreadUntilOneDoes(t *testing.T) {
	p := newProject(t, settings{})
	file, err := os.ReadFile(filepath.Join(fileCases, "pdf_picture_beside_text.pdf"))
	must(t, err)
	p.write("in/meter.pdf", string(file))
	p.write("in/plain.pdf", sample.PDF(sample.Text(listing(1))))
	p.enqueue("in", "--dry-run").exits(0).prints("--- unread: page 1").says("for 1 document, the model would not be shown")
	p.run("in").givesRecords(2).prints(`"unread":["page 1`).says("for 1 record, the model was not shown")
	p.wantRows("SELECT id FROM results WHERE unread IS NOT NULL", "in/meter.pdf")
	p.wantRows("SELECT count(*) FROM images", "0")
	p.winnow("export", "--format", "csv").exits(0).prints(",audit_verdict,unread,approved_by,approve\n", "page 1")

	p.configure(settings{main: "images: true"})
	p.run("in").exits(2).says("1 document ended under")
	lacks(t, "the results", p.run("in", "--redo").givesRecords(2).stdout.String(), "unread")
	p.run("in").givesRecords(2)
	p.provider.wantCalls(3)
	last := p.provider.calls()[2]
	equal(t, "images", last.images(), 1)
	contains(t, "the request", last.lastMessage(), "[page 1]", "Meter report")
	p.wantRows("SELECT n, name FROM images", "1|page 1")
}

// scanAmongProse is a PDF whose second page is a scan with a page number.
func scanAmongProse() string {
	prose := sample.Text(slices.Repeat([]string{listing(1)}, 8)...)
	return sample.PDF(prose, sample.Scan+sample.Text("Page 2"), prose)
}

func TestATaskChoosesWhichPagesAreSentAsImages(t *testing.T) {
	for pages, want := range map[string]int{"auto": 1, "images": 3, "text": 0} {
		t.Run(pages, func(t *testing.T) {
			p := newProject(t, settings{main: "images: true", task: "pages: " + pages})
			run := p.run(p.write("a.pdf", scanAmongProse())).givesRecords(1)
			equal(t, "images", p.provider.calls()[0].images(), want)
			equal(t, "unread", strings.Contains(run.stdout.String(), `"unread":["page 2`), want == 0)
		})
	}
}

func TestAScanRejectsItsDocumentForFreeIfNoModelGetsIt(t *testing.T) {
	p := newProject(t, settings{})
	outcomes := p.run(p.write("among.pdf", scanAmongProse())).ends("unreadable")
	contains(t, "the error", outcomes[0].Error, "page 2", "images: true")

	p.configure(settings{main: "images: true", task: "pages: text"})
	outcomes = p.run(p.write("alone.pdf", sample.PDF(sample.Scan)), "--batch", "text").ends("unreadable")
	contains(t, "the error", outcomes[0].Error, "pages: text")
	p.provider.wantCalls(0)
}
