package natsd

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func options(t *testing.T) Options {
	return Options{Dir: t.TempDir(), Address: "127.0.0.1:0", User: "user", Password: "secret", Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
}

// openQueue starts an instance that syncs only when told to, and opens a work queue as a command does.
func openQueue(t *testing.T, o Options) (*instance, jetstream.JetStream, jetstream.Stream) {
	t.Helper()
	in, err := launch(o)
	must(t, err)
	t.Cleanup(in.stop)
	conn, err := nats.Connect("", nats.InProcessServer(in.server), nats.UserInfo(o.User, o.Password), nats.NoReconnect())
	must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	must(t, err)
	stream, err := js.Stream(t.Context(), "jobs")
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "jobs", Retention: jetstream.WorkQueuePolicy})
	}
	must(t, err)
	return in, js, stream
}

func crash(in *instance) {
	in.fail(errors.New("a crash"))
	in.stop()
}

func TestFilesThatWereReplacedButNotSyncedArePutBack(t *testing.T) {
	t.Parallel()
	const messages, everyKept = 100, 10
	o := options(t)
	in, js, stream := openQueue(t, o)
	for range messages {
		_, err := js.Publish(t.Context(), "jobs", make([]byte, 100<<10))
		must(t, err)
	}
	must(t, in.sync())

	// Acknowledging out of order has blocks compacted, and an update replaces the config.
	consumer, err := stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "worker"})
	must(t, err)
	for n := range messages {
		msg, err := consumer.Next()
		if must(t, err); n%everyKept != 0 {
			must(t, msg.DoubleAck(t.Context()))
		}
	}
	config := stream.CachedInfo().Config
	config.Description = "changed"
	_, err = js.UpdateStream(t.Context(), config)
	must(t, err)
	crash(in)

	// A power cut can keep a new file's name and lose its content.
	paths, err := in.files.list()
	must(t, err)
	var emptied []string
	for _, path := range paths {
		now, _ := os.Stat(path)
		if synced, _ := os.Stat(in.files.linkTo(path)); !now.IsDir() && !os.SameFile(now, synced) {
			must(t, os.Truncate(path, 0))
			emptied = append(emptied, filepath.Base(path))
		}
	}
	if got := fmt.Sprint(emptied); !strings.Contains(got, " 1.blk") || !strings.Contains(got, "meta.inf") {
		t.Fatalf("the server replaced only %s", got)
	}

	consumerFiles, _ := filepath.Glob(filepath.Join(o.Dir, "jetstream", "*", "streams", "jobs", "obs", "worker", "*"))
	for _, path := range consumerFiles {
		must(t, os.Truncate(path, 0))
	}

	_, _, stream = openQueue(t, o)
	consumer, err = stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "worker"})
	must(t, err)
	for wanted := uint64(1); wanted <= messages; {
		msg, err := consumer.Next()
		must(t, err)
		if place, _ := msg.Metadata(); place.Sequence.Stream == wanted {
			wanted += everyKept
		} else if place.Sequence.Stream > wanted {
			t.Fatalf("message %d is lost", wanted)
		}
	}
}

// A stream's config and its checksum are two files, and a crash can come between them.
func TestMessagesOutliveADamagedConfig(t *testing.T) {
	t.Parallel()
	o := options(t)
	in, js, _ := openQueue(t, o)
	_, err := js.Publish(t.Context(), "jobs", []byte("kept"))
	must(t, err, in.sync())
	crash(in)
	must(t, os.Truncate(filepath.Join(o.Dir, "jetstream", "$G", "streams", "jobs", "meta.sum"), 0))

	_, _, stream := openQueue(t, o)
	_, err = stream.GetMsg(t.Context(), 1)
	must(t, err)
}

func TestAFolderHasOneServerAndKeepsNoLinksAfterIt(t *testing.T) {
	t.Parallel()
	o := options(t)
	first, err := Start(o)
	must(t, err)
	if _, err := Start(o); !strings.Contains(fmt.Sprint(err), "another server") {
		t.Errorf("a second server: %v", err)
	}
	first.Stop()
	if _, err := os.Stat(filepath.Join(o.Dir, "synced")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the links are left: %v", err)
	}
}

func TestWhatCountsAsAFault(t *testing.T) {
	for line, want := range map[string]bool{
		"Filestore [WINNOW] Critical write error: lmb missing":                          true,
		"JetStream stream '$G > WINNOW' critical write error: input/output error":       true,
		"Stream create failed for '$G > OBJ_WINNOW': mkdir x: no space left on device":  true,
		`pipe - cid:7 - authentication error - User "no space left on device"`:          false,
		"Filestore [WINNOW] Recovering stream state from index errored: prior state...": false,
	} {
		if isFault(line) != want {
			t.Errorf("isFault(%q) is not %t", line, want)
		}
	}
}
