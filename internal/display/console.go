package display

import (
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

const eraseLine = "\r\x1b[K"

// Console is standard error. On a terminal it can keep one live line below
// everything else that is written. It is safe for concurrent use.
type Console struct {
	mu   sync.Mutex
	out  io.Writer
	live string
	// hidden keeps the live line away while another stream writes.
	hidden bool
}

// NewConsole wraps a stream.
func NewConsole(out io.Writer) *Console { return &Console{out: out} }

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// IsLive reports whether the console can show a live line.
func (c *Console) IsLive() bool { return IsTerminal(c.out) && os.Getenv("TERM") != "dumb" }

// Write prints above the live line.
func (c *Console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.live == "" {
		return c.out.Write(p)
	}
	text := string(p)
	if !strings.HasSuffix(text, "\n") {
		text += "\n" // or it would be erased with the live line
	}
	if _, err := io.WriteString(c.out, eraseLine+text+c.live); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Show replaces the live line. An empty one removes it.
func (c *Console) Show(line string) {
	if !c.IsLive() {
		return
	}
	line = Line(line)
	if columns, _, err := term.GetSize(int(c.out.(*os.File).Fd())); err == nil && columns > 1 {
		line = Fit(line, columns-1) // a line that wraps cannot be erased
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if line != c.live && !c.hidden {
		c.live = line
		_, _ = io.WriteString(c.out, eraseLine+line)
	}
}

// MakeRoomFor removes the live line while something is written to another stream that may reach the
// terminal, as a pipe can through the program that reads it. The first Show after done brings it back.
func (c *Console) MakeRoomFor(stream io.Writer) (done func()) {
	if file, ok := stream.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return func() {}
		}
	}
	c.setHidden(true)
	return func() { c.setHidden(false) }
}

func (c *Console) setHidden(hidden bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.hidden = hidden; c.live != "" {
		c.live = ""
		_, _ = io.WriteString(c.out, eraseLine)
	}
}
