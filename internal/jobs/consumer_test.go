package jobs

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
)

// A power cut can lose the stream's last writes and keep the consumer's. New
// messages then get places that the consumer has already passed.
func TestAStuckConsumerIsResetAfterAPowerCut(t *testing.T) {
	t.Parallel()
	dir, saved := t.TempDir(), t.TempDir()
	messages := filepath.Join(dir, "jetstream", "$G", "streams", "WINNOW", "msgs")
	session := func(use func(rig)) {
		s := serve(t, &server.Options{Port: server.RANDOM_PORT, StoreDir: dir})
		r := connect(t, Options{URL: s.ClientURL(), Namespace: "winnow"})
		use(r)
		r.Close()
		s.Shutdown()
		s.WaitForShutdown()
	}
	resetIfStuck := func(r rig) bool {
		mark, _, err := r.ResetIfStuck(t.Context(), products(), AckMark{})
		ok(t, err)
		_, reset, err := r.ResetIfStuck(t.Context(), products(), mark)
		ok(t, err)
		return reset
	}
	text := func(id string) Message { return Message{ID: id, Body: []byte("text")} }

	session(func(r rig) { r.publish(products(), text("a")) })
	ok(t, os.CopyFS(saved, os.DirFS(messages)))
	session(func(r rig) {
		r.publish(products(), text("b"), text("c"))
		deliveries := r.pull(products(), 3)
		equal(t, resetIfStuck(r), false)
		for _, d := range deliveries {
			ok(t, d.Ack(t.Context()))
		}
		eventually(t, func() bool { return r.held("WINNOW") == 0 })
		equal(t, resetIfStuck(r), false)
	})
	ok(t, os.RemoveAll(messages))
	ok(t, os.CopyFS(messages, os.DirFS(saved)))

	session(func(r rig) {
		r.publish(products(), text("d"))
		equal(t, resetIfStuck(r), true)
		held := int(r.held("WINNOW"))
		equal(t, r.read(r.pull(products(), held)[held-1]).ID, "d")
	})
}
