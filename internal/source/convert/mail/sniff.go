package mail

import (
	"bytes"
	"net/mail"
	"slices"
)

// Is reports whether data starts with the headers of one e-mail, as a mail program writes them.
// From, To and Subject are not enough, since people type those above a letter or paste them with a message.
func Is(data []byte) bool {
	const maxHeaderBytes = 256 << 10
	start := bytes.TrimPrefix(data[:min(len(data), maxHeaderBytes)], []byte("\uFEFF"))
	if bytes.HasPrefix(start, []byte("From ")) { // a mailbox, which may hold many
		return false
	}
	message, err := mail.ReadMessage(bytes.NewReader(start))
	if err != nil {
		return false
	}
	has := func(name string) bool { return message.Header.Get(name) != "" }
	return has("From") && slices.ContainsFunc([]string{"Message-Id", "Mime-Version", "Received", "Content-Type"}, has)
}
