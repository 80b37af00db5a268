package natsd

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// confirmation is how every PubAck begins. A document that holds the same
// bytes costs a needless sync, and no more.
const confirmation = `{"stream":`

// The server's output is read ahead during a sync, so that the next one serves all of it.
const (
	chunkBytes  = 64 << 10
	chunksAhead = 128
)

// A client with many messages in flight is not waiting for any one of them.
// Its next sync comes a little later, serves more, and leaves the CPU to the server.
const (
	delayPerMessage = 100 * time.Microsecond
	maxDelay        = 8 * time.Millisecond
)

// relay joins a client to the server until either hangs up. It passes on a
// confirmation only after a call of sync that began later and succeeded.
func relay(client, server net.Conn, sync func() error) {
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	chunks := readAhead(server)
	defer func() {
		_ = server.Close()
		for range chunks { // lets the reader end
		}
	}()

	var confirmations confirmationCounter
	for first := range chunks {
		output := net.Buffers{first}
		for range len(chunks) {
			output = append(output, <-chunks)
		}
		confirmed := confirmations.count(output)
		if confirmed > 0 && sync() != nil {
			return
		}
		if _, err := output.WriteTo(client); err != nil {
			return
		}
		if confirmed > 1 {
			time.Sleep(min(time.Duration(confirmed)*delayPerMessage, maxDelay))
		}
	}
}

func readAhead(from io.Reader) <-chan []byte {
	chunks := make(chan []byte, chunksAhead)
	go func() {
		defer close(chunks)
		for buffer := make([]byte, chunkBytes); ; {
			n, err := from.Read(buffer)
			if n > 0 {
				chunks <- bytes.Clone(buffer[:n])
			}
			if err != nil {
				return
			}
		}
	}()
	return chunks
}

// A confirmationCounter counts confirmations in a stream, wherever it is cut into chunks.
type confirmationCounter struct{ tail []byte }

func (s *confirmationCounter) count(chunks [][]byte) (n int) {
	const overlap = len(confirmation) - 1
	for _, chunk := range chunks {
		s.tail = append(s.tail, chunk[:min(overlap, len(chunk))]...)
		n += bytes.Count(s.tail, []byte(confirmation)) + bytes.Count(chunk, []byte(confirmation))
		if len(chunk) > overlap {
			s.tail = append(s.tail[:0], chunk[len(chunk)-overlap:]...)
		}
		s.tail = s.tail[max(0, len(s.tail)-overlap):]
	}
	return n
}

// refuse turns a client away with the reason, as a server does in the NATS protocol.
// A client that is reconnecting goes on trying.
func refuse(client net.Conn, reason error) {
	_ = client.SetDeadline(time.Now().Add(5 * time.Second))
	// Clients keep these limits, and apply them to what they buffer meanwhile.
	fmt.Fprintf(client, `INFO {"proto":1,"headers":true,"max_payload":%d}`+"\r\n", server.MAX_PAYLOAD_SIZE)
	for lines := bufio.NewScanner(client); lines.Scan(); {
		if lines.Text() == "PING" {
			fmt.Fprintf(client, "-ERR '%s'\r\n", strings.NewReplacer("\r", " ", "\n", " ").Replace(reason.Error()))
			return
		}
	}
}
