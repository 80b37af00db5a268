package cli

import (
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// readKey returns all that arrives at once, so that pasted text or an arrow key matches no command.
func (inv *invocation) readKey(prompt string) (string, error) {
	return inv.readRaw(func() (string, error) {
		inv.console.Show(prompt)
		typed := make([]byte, 4096)
		n, err := inv.stdin.Read(typed)
		return strings.ToLower(string(typed[:n])), err
	})
}

// readLine reads a line that can be edited as it is typed. Ctrl+C and Ctrl+D give an empty one.
func (inv *invocation) readLine(prompt string) (string, error) {
	line, err := inv.readRaw(term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{inv.stdin, inv.console}, prompt).ReadLine)
	if errors.Is(err, io.EOF) {
		return "", nil
	}
	return strings.TrimSpace(line), err
}

func (inv *invocation) readRaw(read func() (string, error)) (_ string, err error) {
	terminal := int(os.Stdin.Fd())
	before, err := term.MakeRaw(terminal)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, term.Restore(terminal, before)) }()
	defer inv.console.Show("")
	return interruptible(inv.stop, read)
}
