package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	// sessionLifetime is a working day. It counts from signing in, since an open tab keeps asking.
	sessionLifetime = 12 * time.Hour
	mostUnfiled     = 10_000
)

// derive makes a secret for one purpose, from which neither the token nor another such secret can be had.
func derive(token, purpose string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil))
}

// sessions are who is signed in. A session holds a name, and its cookie holds only a random id, so a visitor cannot change her name.
//
// With a folder, a session is a file. It then outlasts a restart, one that has ended stays so, and pages with one token
// share their sessions. A file's name is its id signed with the token, and admits nobody.
type sessions struct {
	folder, token string
	// unfiled are the sessions for which there was no folder that could be written. They end with the page.
	unfiled *lru.Cache[string, session]
}

type session struct {
	name  string
	began time.Time
}

func (s session) isLive() bool { return time.Since(s.began) < sessionLifetime }

func newSessions(folder, token string) sessions {
	unfiled, _ := lru.New[string, session](mostUnfiled) // the size is positive
	return sessions{folder, token, unfiled}
}

// tag starts the names of this token's files.
func (s sessions) tag() string { return derive(s.token, "sessions")[:16] + "-" }

func (s sessions) file(id string) string {
	return filepath.Join(s.folder, s.tag()+derive(s.token, "session "+id))
}

// begin returns the id of a new session.
func (s sessions) begin(name string) string {
	id := rand.Text()
	if s.folder == "" || os.MkdirAll(s.folder, 0o700) != nil || os.WriteFile(s.file(id), []byte(name), 0o600) != nil {
		s.unfiled.Add(id, session{name, time.Now()})
	}
	return id
}

func (s sessions) end(id string) error {
	if s.unfiled.Remove(id) || s.folder == "" {
		return nil
	}
	if err := os.Remove(s.file(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("end the session: %w", err)
	}
	return nil
}

func (s sessions) nameOf(id string) (name string, live bool) {
	found, ok := s.unfiled.Get(id)
	if !ok && s.folder != "" {
		found = readSession(s.file(id))
	}
	return found.name, found.isLive()
}

// names lists who is signed in, and removes the lapsed files of any token.
func (s sessions) names() (names []string) {
	all := s.unfiled.Values()
	entries, _ := os.ReadDir(s.folder) // there may be none
	for _, entry := range entries {
		if found := readSession(filepath.Join(s.folder, entry.Name())); strings.HasPrefix(entry.Name(), s.tag()) {
			all = append(all, found)
		}
	}
	for _, found := range all {
		if found.isLive() {
			names = append(names, found.name)
		}
	}
	return names
}

// readSession returns the zero session, which is not live, for a file that cannot be read.
func readSession(file string) session {
	info, statErr := os.Stat(file)
	name, readErr := os.ReadFile(file)
	if statErr != nil || readErr != nil {
		return session{}
	}
	found := session{string(name), info.ModTime()}
	if !found.isLive() {
		_ = os.Remove(file) // it admits nobody if it stays
	}
	return found
}
