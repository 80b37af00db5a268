package e2e

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"winnow/internal/testenv"
)

func TestInputsInABucket(t *testing.T) {
	t.Parallel()
	server := testenv.S3(t)
	for name, test := range map[string]func(*testing.T, *project, *bucket){
		"folder":    aPrefixIsReadAsAFolder,
		"rerun":     aRerunDownloadsOnlyWhatItNeeds,
		"rows":      filesOfRowsKeepTheirIDsWithoutADownload,
		"resumed":   whatIsQueuedOrStoredIsNotDownloaded,
		"daily":     enqueueWithNoLedgerAsksAWorker,
		"collision": aSecondPrefixTakesNoIDOfTheFirst,
		"faults":    faultsOfTheServerRejectNothing,
		"mistakes":  mistakesSayWhatToDo,
		"samples":   aTrialAndADryRunDownloadASample,
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, settings{})
			test(t, p, p.newBucket(server, name))
			for _, c := range p.processes {
				lacks(t, "what `"+c.name+"` printed", c.stdout.String()+c.stderr.String(), testenv.S3AccessKey, testenv.S3SecretKey, "Signature=")
			}
		})
	}
}

func zipOfListings(t *testing.T, numbers ...int) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, n := range numbers {
		entry, err := archive.Create(fmt.Sprintf("may/%d.txt", n))
		must(t, err)
		_, err = io.WriteString(entry, listing(n))
		must(t, err)
	}
	must(t, archive.Close())
	return packed.String()
}

func gzipOf(t *testing.T, content string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, content)
	must(t, err)
	must(t, w.Close())
	return packed.String()
}

// sortedLines leaves out the stamps, which differ from one batch to another.
func sortedLines(text string) string {
	text = regexp.MustCompile(`"stamp":"\w+"`).ReplaceAllString(text, "")
	return strings.Join(slices.Sorted(strings.Lines(text)), "")
}

func aPrefixIsReadAsAFolder(t *testing.T, p *project, b *bucket) {
	for key, content := range map[string]string{
		"a b+c%20&d.txt": listing(1), "店/笔记本.md": listing(2), "all.zip": zipOfListings(t, 3, 4), "rows.jsonl.gz": gzipOf(t, row(5)+row(6)),
		"table.csv": "id,text,shop\nd7," + listing(7) + ",north\n", "part-0": row(8) + strings.Repeat("\n", 5<<20) + row(9),
		".git/a.txt": "hidden", ".git/b.txt": "hidden", "Thumbs.db": "junk", "old.xls": "cells", "empty.txt": "",
		"huge.pdf": strings.Repeat("x", 2<<20), "huge.log": strings.Repeat("words\n", 1<<20),
	} {
		p.write("inv/"+key, content)
		b.put("2026/inv/"+key, content)
	}
	b.put("2026/inv/new/", "")
	b.put("2026/inv2/other.txt", listing(10))

	local := p.run("inv", "--batch", "disk", "--max-file-size", "1MiB").exits(0)
	remote := p.run(b.at("2026/inv"), "--max-file-size", "1MiB").exits(0).says("Skipped 2 items")
	equal(t, "the lines", sortedLines(strings.ReplaceAll(remote.stdout.String(), b.at("2026/"), "")), sortedLines(local.stdout.String()))
	p.wantRows("SELECT count(*) FROM results WHERE batch = 'default'", "9")
	lacks(t, "the downloads", fmt.Sprint(b.downloaded()), "huge.pdf", ".git", "Thumbs", "inv2", "new")

	equal(t, "the lines again", p.run(b.at("2026/inv/"), "--max-file-size", "1MiB").exits(0).stdout.String(), remote.stdout.String())
	b.wantDownloads()
	p.run(b.at("2026/inv/店/笔记本.md"), "--max-file-size", "1MiB").exits(0).prints(`"id":"inv/店/笔记本.md"`, record(2))
	b.wantDownloads()
	p.provider.wantCalls(18)

	gold := b.put("gold.jsonl", `{"id":"d5","record":`+record(5)+"}\n")
	p.winnow("eval", "laptops", "--gold", gold).exits(0).prints("100")
}

func aRerunDownloadsOnlyWhatItNeeds(t *testing.T, p *project, b *bucket) {
	b.put("in/1.txt", listing(1))
	b.put("in/2.html", "<p>"+listing(2))
	b.put("in/3.zip", zipOfListings(t, 3, 4))
	b.put("in/5.jsonl", row(5))
	b.put("in/6.docx", "damaged")
	run := func(flags ...string) *process { return p.run(append([]string{b.at("in")}, flags...)...) }
	first := run()
	first.ends("succeeded", "succeeded", "succeeded", "succeeded", "succeeded", "unreadable")
	b.wantDownloads("in/1.txt", "in/2.html", "in/3.zip", "in/5.jsonl", "in/6.docx")

	// A file that could not be converted is always tried again.
	equal(t, "the lines", run().exits(0).stdout.String(), first.stdout.String())
	b.wantDownloads("in/6.docx")
	b.server.Delete(t, b.name, "in/6.docx")

	p.configure(settings{task: "instructions: Other words."})
	run().exits(2).says("--redo")
	run("--redo").ends("succeeded", "succeeded", "succeeded", "succeeded", "succeeded")
	b.wantDownloads()
	p.provider.wantCalls(10)

	b.put("in/1.txt", listing(7)) // of the same size
	b.put("in/5.jsonl", strings.Replace(row(5), "{", `{"shop":"south",`, 1))
	run("--keep").exits(0).prints(record(1), `"shop":"south"`)
	b.wantDownloads("in/1.txt", "in/5.jsonl")
	run("--redo").exits(0).prints(record(7), `"shop":"south"`)
	b.wantDownloads("in/1.txt")
	p.provider.wantCalls(11)

	p.winnow("prune", "laptops", "--text", "--yes").exits(0)
	run().exits(0).prints(record(7), record(4))
	b.wantDownloads()
	run("--id-field", "shop").exits(0).prints(`"id":"south"`)
	b.wantDownloads("in/1.txt", "in/2.html", "in/3.zip", "in/5.jsonl")
	p.provider.wantCalls(12)

	p.checkBooks()
	p.winnow("prune", "laptops", "--yes").exits(0)
	p.provider.forgetCalls()
	p.wantRows("SELECT count(*) FROM winnow_private.object_part", "0")
	run().exits(0).prints(record(7))
	b.wantDownloads("in/1.txt", "in/2.html", "in/3.zip", "in/5.jsonl")
}

func filesOfRowsKeepTheirIDsWithoutADownload(t *testing.T, p *project, b *bucket) {
	anonymous := fmt.Sprintf(`{"text":%q}`+"\n", listing(2))
	put := func(key, content string) { b.put(key, content); p.write(key, content) }
	// The rows that repeat the first one make this object's traces take several parts.
	put("in/b.jsonl", strings.Repeat(row(1), 2500)+anonymous+row(3))
	first := p.run(b.at("in/")).exits(0)
	b.downloaded()
	equal(t, "the lines", p.run(b.at("in/")).exits(0).stdout.String(), first.stdout.String())
	b.wantDownloads()

	// Later rows are named as if the finished ones had been read, and an earlier file changes the ids of finished ones.
	asOnDisk := func(downloads ...string) {
		t.Helper()
		remote := p.run(b.at("in/")).exits(0).outcomes()
		b.wantDownloads(downloads...)
		local := p.run("in").exits(0).outcomes()
		if !slices.EqualFunc(remote, local, func(a, b outcome) bool { return a.ID == b.ID && a.Status == b.Status }) {
			t.Errorf("the last outcomes are %+v, want %+v", remote[len(remote)-4:], local[len(local)-4:])
		}
	}
	put("in/c.jsonl", anonymous+strings.Replace(row(4), "d4", "d3", 1))
	asOnDisk("in/c.jsonl")
	put("in/a.jsonl", anonymous)
	asOnDisk("in/a.jsonl", "in/b.jsonl", "in/c.jsonl")
	p.provider.wantCalls(5)
}

func whatIsQueuedOrStoredIsNotDownloaded(t *testing.T, p *project, b *bucket) {
	b.put("in/1.txt", listing(1))
	b.put("in/2.jsonl", row(2)+row(3))
	p.enqueue(b.at("in")).says("Enqueued 3 documents")
	b.downloaded()
	p.enqueue(b.at("in")).says("Enqueued 0 documents", "Did not download 3 documents")

	p.provider.script(rightAfter(make(chan struct{})))
	killed := p.run(b.at("in"))
	p.provider.awaitCalls(3)
	killed.kill()

	p.enqueue(b.at("in")).says("Enqueued 0 documents")
	b.wantDownloads()

	// Nothing else would bring back the jobs whose messages are lost.
	p.withJetStream(func(ctx context.Context, js jetstream.JetStream) error {
		stream, err := js.Stream(ctx, "WINNOW")
		must(t, err)
		return stream.Purge(ctx)
	})
	p.enqueue(b.at("in")).says("Enqueued 3 documents")
	p.provider.script(right)
	p.run(b.at("in")).ends("succeeded", "succeeded", "succeeded")
	b.wantDownloads("in/1.txt", "in/2.jsonl")
	p.provider.wantCalls(6)
}

func enqueueWithNoLedgerAsksAWorker(_ *testing.T, p *project, b *bucket) {
	enqueue := func() *process {
		return p.command("enqueue", "laptops", b.at("in"), "--wait").with("WINNOW_DATABASE_URL=").start()
	}
	// Its traces do not fit in one message.
	var wide strings.Builder
	for n := 2; n <= 9; n++ {
		wide.WriteString(strings.Replace(row(n), "{", `{"notes":"`+strings.Repeat("x", 200<<10)+`",`, 1))
	}
	b.put("in/1.txt", listing(1))
	b.put("in/2.jsonl", wide.String())
	alone := enqueue().awaitSaying("no running worker").says("may have been downloaded again")
	p.worker()
	alone.exits(0)
	enqueue().exits(0)
	b.downloaded()

	b.put("in/3.txt", listing(10))
	enqueue().exits(0).says("Enqueued 1 document", "Did not download 9 documents")
	b.wantDownloads("in/3.txt")
	p.wantRows("SELECT count(*) FROM results", "10")
	p.provider.wantCalls(10)
}

func aSecondPrefixTakesNoIDOfTheFirst(t *testing.T, p *project, b *bucket) {
	b.put("01/15/scan.txt", listing(1))
	second := b.put("02/15/scan.txt", listing(2))
	p.run(b.at("01/15"), b.at("02/15"), "--batch", "both").exits(0).prints("already used, with other text, by " + b.at("01/15/scan.txt"))

	p.enqueue(b.at("01/15"))
	p.run(b.at("01/15")).ends("succeeded")
	p.enqueue(b.at("02/15"))
	equal(t, "the second id", p.run(b.at("02/15")).ends("succeeded")[0].ID, second)
	b.downloaded()
	p.run(b.at("")).exits(0).prints(record(1), record(2))
	b.wantDownloads()
	p.wantRows("SELECT id, record->>'name' FROM results WHERE batch = 'default' ORDER BY 2", "15/scan.txt|Acme-1", second+"|Acme-2")
	p.provider.wantCalls(3)
}

func faultsOfTheServerRejectNothing(t *testing.T, p *project, b *bucket) {
	for n, key := range []string{"archived", "cut", "deleted", "replaced", "replaced-midway", "denied"} {
		b.put("in/"+key+".txt", listing(n+1))
	}
	var cut, replaced sync.Once
	b.fault(func(w http.ResponseWriter, r *http.Request, key string) bool {
		switch key {
		case "in/archived.txt":
			return r.Method == http.MethodGet && refuse(w, r, http.StatusForbidden, "InvalidObjectState")
		case "in/denied.txt":
			return refuse(w, r, http.StatusForbidden, "AccessDenied")
		case "in/cut.txt":
			cut.Do(func() { b.cut(w, r, func() {}) })
		case "in/deleted.txt":
			b.server.Delete(t, b.name, key)
		case "in/replaced.txt":
			b.put(key, listing(44))
		case "in/replaced-midway.txt":
			replaced.Do(func() { b.cut(w, r, func() { b.put(key, listing(55)) }) })
		}
		return false
	})
	p.run(b.at("in")).exits(1).prints(record(2), record(44), record(55)).
		says("archived.txt", "restore it", "deleted.txt", "denied.txt", "permission s3:GetObject", "2 files could not be read")
	p.wantRows("SELECT document FROM jobs ORDER BY id COLLATE \"C\"", listing(2), listing(55), listing(44))
	p.run(b.at("in/archived.txt")).exits(1).says("restore it")

	b.put("in/z.jsonl", row(7)+row(8))
	for want, fault := range map[string]func(http.ResponseWriter, *http.Request){
		"cut short":                func(w http.ResponseWriter, r *http.Request) { b.cut(w, r, func() {}) },
		"status 503":               func(w http.ResponseWriter, r *http.Request) { refuse(w, r, http.StatusServiceUnavailable, "SlowDown") },
		"credentials have expired": func(w http.ResponseWriter, r *http.Request) { refuse(w, r, http.StatusBadRequest, "ExpiredToken") },
	} {
		b.fault(func(w http.ResponseWriter, r *http.Request, key string) bool {
			if key == "in/z.jsonl" {
				fault(w, r)
			}
			return key == "in/z.jsonl"
		})
		p.command("winnow", "run", "laptops", b.at("in")).with("AWS_MAX_ATTEMPTS=1").start().exits(1).says(b.at("in/z.jsonl"), want)
	}
	p.wantRows("SELECT count(*) FROM jobs WHERE status = 'rejected' OR id LIKE 'd_'", "0")
	b.fault(nil)
	p.run(b.at("in")).ends("succeeded", "succeeded", "succeeded", "succeeded", "succeeded", "succeeded", "succeeded")

	// Rows that were never read are not forgotten when those before them are finished.
	b.put("in/z.json", "["+row(9)+`,{"id":`)
	p.run(b.at("in")).exits(1).prints(record(9)).says("part of the input is missing", "z.json")
	p.command("enqueue", "laptops", b.at("in")).start().exits(1).says("part of the input is missing", "z.json")
	b.put("in/z.json", "["+row(9)+"]")
	p.run(b.at("in")).exits(0)
}

func mistakesSayWhatToDo(t *testing.T, p *project, b *bucket) {
	b.put("in/1.txt", listing(1))
	dryRun := func(input string, variables ...string) *process {
		return p.command("enqueue", "laptops", input, "--dry-run").with(variables...).start()
	}
	const noKey, noSecret = "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY="
	dryRun("s3://absent/in").exits(2).says(`there is no bucket "absent"`)
	dryRun(b.at("i")).exits(2).says(`no object has this key or lies under "i/"`)
	dryRun("s3://" + testenv.S3AccessKey + ":" + testenv.S3SecretKey + "@mistakes/in").exits(2).says("s3://BUCKET/PREFIX")
	dryRun(b.at("in"), noSecret+"wrong").exits(2).says("does not accept the AWS credentials (SignatureDoesNotMatch)")
	dryRun(b.at("in"), noKey, noSecret).exits(2).says("no usable AWS credentials were found", "AWS_PROFILE")
	dryRun(b.at("in"), noKey, noSecret, "AWS_PROFILE=work").exits(2).says("work", "Check AWS_PROFILE")
	dryRun(b.at("in"), "AWS_ENDPOINT_URL="+refusingURL(t), "AWS_MAX_ATTEMPTS=1").exits(2).says("cannot be reached", "AWS_ENDPOINT_URL")
	p.run(b.put("rows/a.csv", "id,body\n1,words\n")).exits(2).says("--text-field", "body")
	dryRun(b.at("rows")).exits(2).says("--text-field", "body")

	p.write("aws-credentials", "[work]\naws_access_key_id = "+testenv.S3AccessKey+"\naws_secret_access_key = "+testenv.S3SecretKey+"\n")
	dryRun(b.at("in"), noKey, noSecret, "AWS_PROFILE=work").exits(0).prints(listing(1))
	b.server.MakeBucket(t, testenv.S3PublicBucket)
	b.server.Put(t, testenv.S3PublicBucket, "2.txt", []byte(listing(2)))
	dryRun("s3://"+testenv.S3PublicBucket, noKey, noSecret).exits(0).prints("public/2.txt", listing(2))

	for _, named := range []string{"eu-west-2", ""} {
		b.fault(func(w http.ResponseWriter, r *http.Request, _ string) bool {
			if strings.Contains(r.Header.Get("Authorization"), "/eu-west-2/") {
				return false
			}
			w.Header().Set("X-Amz-Bucket-Region", named)
			return refuse(w, r, http.StatusMovedPermanently, "PermanentRedirect")
		})
		if named != "" {
			dryRun(b.at("in")).exits(0).prints(listing(1))
		} else {
			dryRun(b.at("in")).exits(2).says("not in the region us-east-1", "AWS_REGION")
		}
	}
}

func aTrialAndADryRunDownloadASample(t *testing.T, p *project, b *bucket) {
	// Hidden objects, which are cheap since they are empty, push the last documents to the second page of the listing.
	const documents, hidden, uploaders = 300, 750, 10
	var uploading sync.WaitGroup
	for first := range uploaders {
		uploading.Go(func() {
			for n := first; n < hidden; n += uploaders {
				b.put(fmt.Sprint("in/.hidden/", n), "")
				if key := fmt.Sprintf("in/%04d.txt", n); n < documents {
					b.put(p.write(key, listing(1000+n)), listing(1000+n))
				}
			}
		})
	}
	uploading.Wait()
	remote := p.run(b.at("in"), "--trial", "5").exits(0).says("300 documents")
	if n := len(b.downloaded()); n > 50 {
		t.Errorf("a trial of 5 downloaded %d objects", n)
	}
	equal(t, "the sample", remote.stdout.String(), p.run("in", "--trial", "5").exits(0).stdout.String())
	p.provider.wantCalls(5)

	preview := p.enqueue(b.at("in"), "--dry-run").says("estimated from a random sample")
	if n := len(b.downloaded()); n >= documents {
		t.Errorf("a dry run downloaded %d objects", n)
	}
	equal(t, "the preview", preview.stdout.String(), p.enqueue("in", "--dry-run").stdout.String())
}
