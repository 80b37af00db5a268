package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"winnow/internal/local/disk"
)

// mount puts a file system of the test's own at a folder of the project, or skips the test.
func (p *project) mount(name string, args ...string) (dir string) {
	p.t.Helper()
	dir = filepath.Join(p.dir, name)
	must(p.t, os.MkdirAll(dir, 0o700))
	if output, err := exec.Command("mount", append(args, dir)...).CombinedOutput(); err != nil {
		p.t.Skipf("this test mounts a small file system, which takes root: %v: %s", err, output)
	}
	p.t.Cleanup(func() {
		p.close()
		must(p.t, syscall.Unmount(dir, syscall.MNT_DETACH))
	})
	return dir
}

// mountDisk mounts a new disk. cutPower copies what has reached that disk,
// without what the kernel still holds in memory, and mounts the copy.
func (p *project) mountDisk(name string) (dir string, cutPower func() (survivor string)) {
	p.t.Helper()
	image := filepath.Join(p.dir, "disk.img")
	if output, err := exec.Command("mkfs.ext4", "-q", "-b", "4096", image, "256M").CombinedOutput(); err != nil {
		p.t.Skipf("this test makes a small file system: %v: %s", err, output)
	}
	// The options take away the flushes that ext4 adds for programs that do not sync.
	dir = p.mount(name, "-o", "loop,noauto_da_alloc,commit=600", image)
	return dir, func() string {
		must(p.t, exec.Command("cp", "--sparse=always", image, image+".cut").Run())
		return p.mount("survivor", "-o", "loop", image+".cut")
	}
}

// fill takes all the room on a folder's disk.
func fill(t *testing.T, dir string) (free func()) {
	t.Helper()
	filler, err := os.Create(filepath.Join(dir, "filler"))
	must(t, err)
	defer filler.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = filler.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}
	return func() { must(t, os.Remove(filler.Name())) }
}

// largeRow is document n with too much meta for one message.
func largeRow(n int) string {
	return fmt.Sprintf(`{"id":"d%d","text":%q,"note":%q}`+"\n", n, listing(n), strings.Repeat("x", 40<<10))
}

// useLocalNATS holds the NATS server of a data directory open, and points later commands at it.
func (p *project) useLocalNATS(dataDir string) {
	p.t.Helper()
	p.env = append(p.env, "WINNOW_NATS_URL=")
	up := p.winnow("up", "--data-dir", dataDir).awaitSaying("The services are up")
	await(p.t, "the URL", func() bool { return strings.HasSuffix(up.stdout.String(), "\n") })
	p.natsURL = strings.TrimPrefix(strings.TrimSpace(up.stdout.String()), "WINNOW_NATS_URL=")
	p.env = append(p.env, "WINNOW_NATS_URL="+p.natsURL)
	p.processes = p.processes[:len(p.processes)-1] // it must outlive the checks at the test's end
	p.t.Cleanup(func() {
		p.close()
		up.signal(syscall.SIGINT).exits(0)
	})
}

func TestAPowerCutLosesNothingThatNATSConfirmed(t *testing.T) {
	p := newProject(t, settings{})
	dir, cutPower := p.mountDisk("disk")
	p.useLocalNATS(dir)
	p.enqueue(p.listings(50), p.write("large.jsonl", largeRow(51)))
	p.publish("winnow.jobs.laptops", listing(52), "Winnow-Id", "d52")

	survivor := cutPower()
	p.useLocalNATS(survivor)
	p.withJetStream(func(ctx context.Context, js jetstream.JetStream) error {
		store, err := js.ObjectStore(ctx, "WINNOW")
		if err == nil {
			_, err = store.List(ctx) // it fails unless the large document did go there
		}
		return err
	})
	p.worker()
	p.awaitRows("SELECT count(*) FROM results", "52")
}

func TestAPowerCutLosesNothingInTheDataDirectory(t *testing.T) {
	p := newLocalProject(t, settings{})
	_, cutPower := p.mountDisk(".winnow")
	up := p.winnow("up").awaitSaying("The services are up")
	p.run(p.listings(3)).succeedsWith(3)
	p.enqueue(p.listingsFrom(4, 6))
	survivor := cutPower()
	up.signal(syscall.SIGINT).exits(0)

	p.winnow("worker", "--data-dir", survivor)
	await(t, "all six records", func() bool {
		count := p.winnow("sql", "--csv", "--data-dir", survivor, "SELECT count(*) FROM results").exits(0)
		return strings.HasSuffix(count.stdout.String(), "\n6\n")
	})
	p.provider.wantCalls(6)
}

func TestAFullDiskIsNamedAndWaitedOut(t *testing.T) {
	const before, total = 8, 40
	p := newLocalProject(t, settings{main: "concurrency: 4"})
	dir := p.mount(".winnow", "-t", "tmpfs", "-o", "size=160m,mode=700", "tmpfs")
	complaint := disk.ErrFull.Error() + ": make room for " + dir
	filled := make(chan struct{})
	p.provider.script(when(func(c call) bool { return c.doc > 2 }, rightAfter(filled)))

	up := p.up()
	run := p.run(p.listings(before))
	p.provider.awaitCalls(4)
	// One command knows the folder, and the other only the server's URL.
	rows, feed, err := os.Pipe()
	must(t, err)
	defer rows.Close()
	enqueue := p.command("enqueue", "laptops", "-", "--batch", "more", "--nats-url", p.natsURL).reading(rows).start()
	send := func(text string) {
		_, err := io.WriteString(feed, text)
		must(t, err)
	}
	// More blank lines than a pipe holds, so that the command has connected and is reading.
	send(row(before+1) + strings.Repeat("\n", 256<<10))
	p.query("SELECT 1") // connects while that is possible

	free := fill(t, dir)
	close(filled) // the replies that are paid for come now
	for n := before + 2; n < total; n++ {
		send(strings.Replace(row(n), "{", `{"note":"`+strings.Repeat("x", 500)+`",`, 1))
	}
	send(largeRow(total))
	must(t, feed.Close())
	await(t, "Postgres to crash for want of a new log file", func() bool {
		_, err := p.tryQuery("SELECT pg_logical_emit_message(true, 'filler', repeat('x', 1 << 24))")
		return err != nil
	})
	p.database = nil
	run.awaitSaying(complaint)
	enqueue.awaitSaying(complaint)
	p.winnow("status").exits(1).says(complaint)

	free()
	enqueue.exits(0).says(fmt.Sprint("Enqueued ", total-before, " documents"))
	run.succeedsWith(before).says("the disk has room again")
	worker := p.worker()
	p.awaitRows("SELECT count(*) FROM results", fmt.Sprint(total))
	await(t, "an empty stream", func() bool { return p.messages() == 0 })
	worker.signal(syscall.SIGTERM).exits(0)
	p.provider.wantCalls(total)
	p.down(up)
}

func TestACommandThatStartsOnAFullDiskSaysSo(t *testing.T) {
	p := newLocalProject(t, settings{})
	dir := p.mount(".winnow", "-t", "tmpfs", "-o", "size=40m,mode=700", "tmpfs")
	input := p.listings(1)
	for range 2 { // with a new data directory, and with one that has been used
		free := fill(t, dir)
		p.winnow("enqueue", "laptops", input).exits(1).says(disk.ErrFull.Error(), dir)
		free()
		p.enqueue(input)
	}
	rules, err := os.ReadFile(filepath.Join(dir, ".gitignore"))
	must(t, err)
	contains(t, ".gitignore", string(rules), "*")
}
