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
)

// sessionLifetime is a working day. It counts from signing in, since an open tab keeps asking.
const sessionLifetime = 12 * time.Hour

// derive makes a secret for one purpose, from which neither the token nor another such secret can be had.
func derive(token, purpose string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil))
}

// sessions are who is signed in. A session is a file that holds a name, and its cookie holds only a random id.
// So a visitor cannot change her name, a session that has ended stays so after a restart, and pages with
// one token share their sessions. A file's name is its id signed with the token, and admits nobody.
type sessions struct{ folder, token string }

// tag starts the names of this token's files.
func (s sessions) tag() string { return derive(s.token, "sessions")[:16] + "-" }

func (s sessions) file(id string) string {
	return filepath.Join(s.folder, s.tag()+derive(s.token, "session "+id))
}

// begin returns the id of a new session.
func (s sessions) begin(name string) (string, error) {
	id := rand.Text()
	err := os.MkdirAll(s.folder, 0o700)
	if err == nil {
		err = os.WriteFile(s.file(id), []byte(name), 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("keep the session: %w", err)
	}
	return id, nil
}

func (s sessions) end(id string) error {
	if err := os.Remove(s.file(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("end the session: %w", err)
	}
	return nil
}

func (s sessions) nameOf(id string) (name string, live bool) { return readSession(s.file(id)) }

// names lists who is signed in, and removes the lapsed sessions of any token.
func (s sessions) names() (names []string) {
	entries, _ := os.ReadDir(s.folder) // there is none before the first session
	for _, entry := range entries {
		if name, live := readSession(filepath.Join(s.folder, entry.Name())); live && strings.HasPrefix(entry.Name(), s.tag()) {
			names = append(names, name)
		}
	}
	return names
}

func readSession(file string) (name string, live bool) {
	info, err := os.Stat(file)
	if err != nil {
		return "", false
	}
	if time.Since(info.ModTime()) >= sessionLifetime {
		_ = os.Remove(file) // it admits nobody if it stays
		return "", false
	}
	content, err := os.ReadFile(file)
	return string(content), err == nil
}
