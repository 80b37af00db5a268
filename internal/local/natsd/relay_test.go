package natsd

import (
	"errors"
	"io"
	"net"
	"slices"
	"testing"
	"testing/synctest"
)

const pubAck = "MSG inbox 1 23\r\n{\"stream\":\"S\",\"seq\":1}\r\n"

func TestConfirmationsWaitForASyncAndShareIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, clientSide := net.Pipe()
		server, serverSide := net.Pipe()
		syncs := make(chan error)
		go func() {
			defer clientSide.Close()
			relay(clientSide, serverSide, func() error { return <-syncs })
		}()
		received := make(chan byte, 1<<16)
		go func() {
			for b := make([]byte, 1); ; received <- b[0] {
				if _, err := client.Read(b); err != nil {
					return
				}
			}
		}()
		say := func(text string) {
			_, err := io.WriteString(server, text)
			must(t, err)
			synctest.Wait()
		}
		want := func(when string, n int) {
			t.Helper()
			if synctest.Wait(); len(received) != n {
				t.Fatalf("%s, the client has %d bytes, want %d", when, len(received), n)
			}
		}

		say("PONG\r\n")
		want("with nothing to confirm", 6)
		for range 100 {
			say(pubAck)
		}
		want("during the first sync", 6)
		syncs <- nil
		want("after a sync that began before all but one", 6+len(pubAck))
		syncs <- nil
		want("after the second sync", 6+100*len(pubAck))
		say(pubAck)
		syncs <- errors.New("the disk has failed")
		want("after a sync that failed", 6+100*len(pubAck))
	})
}

func TestAConfirmationIsFoundHoweverItIsCut(t *testing.T) {
	for size := 1; size <= len(pubAck); size++ {
		var s confirmationCounter
		found := 0
		for chunk := range slices.Chunk([]byte(pubAck+"MSG inbox 1 12\r\n{\"streams\":1}\r\n"), size) {
			found += s.count([][]byte{chunk})
		}
		if found != 1 {
			t.Errorf("in chunks of %d bytes, found %d", size, found)
		}
	}
}
