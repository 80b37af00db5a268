package tool

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// startTimeout leaves room for a command, such as npx, that installs its server first.
const startTimeout = 2 * time.Minute

// inherited are the only variables that a server's command gets without being configured. The others may be models' keys.
var inherited = []string{"PATH", "HOME", "USER", "LANG", "LC_ALL", "TZ", "TMPDIR", "SystemRoot", "USERPROFILE", "APPDATA", "TEMP"}

// ServerSettings say how to reach an MCP server: by its Command, or else at its Endpoint.
type ServerSettings struct {
	Command []string
	Env     map[string]string
	Dir     string
	Endpoint
}

// Server is one MCP server. It connects when it is first needed, and again when
// the connection has ended. Goroutines may share it.
type Server struct {
	name     string
	settings ServerSettings

	mu       sync.Mutex
	session  *mcp.ClientSession
	watchers sync.WaitGroup
}

// NewServer makes no connection.
func NewServer(name string, settings ServerSettings) *Server {
	return &Server{name: name, settings: settings}
}

// Close ends the session, and with it the server's process.
func (s *Server) Close() {
	s.mu.Lock()
	session := s.session
	s.mu.Unlock()
	if session != nil {
		_ = session.Close() // the server's exit status does not matter
	}
	s.watchers.Wait()
}

func (s *Server) connect(ctx context.Context) (*mcp.ClientSession, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session != nil {
		return s.session, nil
	}
	var stderr stderrTail
	session, err := mcp.NewClient(&mcp.Implementation{Name: "winnow", Version: "1"}, nil).Connect(ctx, s.transport(&stderr), nil)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the MCP server %s: %w%s", s.name, withoutURL(err), &stderr)
	}
	s.session = session
	s.watchers.Go(func() {
		_ = session.Wait() // the next call finds out what is wrong
		s.forget(session)
	})
	return session, nil
}

func (s *Server) forget(session *mcp.ClientSession) {
	s.mu.Lock()
	if s.session == session {
		s.session = nil
	}
	s.mu.Unlock()
	_ = session.Close()
}

func (s *Server) transport(stderr *stderrTail) mcp.Transport {
	if s.settings.Command == nil {
		return &mcp.StreamableClientTransport{Endpoint: s.settings.URL, HTTPClient: s.settings.client(false), DisableStandaloneSSE: true}
	}
	command := exec.Command(s.settings.Command[0], s.settings.Command[1:]...)
	command.Dir, command.Stderr, command.SysProcAttr = s.settings.Dir, stderr, ownProcessGroup()
	command.Env, command.WaitDelay = []string{}, time.Second
	for _, name := range inherited {
		if value, set := os.LookupEnv(name); set {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	for name, value := range s.settings.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	return &mcp.CommandTransport{Command: command}
}

// stderrTail keeps the end of what a server writes to standard error.
type stderrTail struct {
	mu   sync.Mutex
	text string
}

func (w *stderrTail) Write(p []byte) (int, error) {
	const most = 1000
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.text += string(p); len(w.text) > most {
		_, w.text, _ = strings.Cut(w.text[len(w.text)-most:], " ") // half a key would not be recognised
	}
	return len(p), nil
}

func (w *stderrTail) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.text == "" {
		return ""
	}
	return "; it wrote: " + strings.Join(strings.Fields(w.text), " ")
}
