//go:build unix

package local_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"winnow/internal/local"
)

func TestFirstRunAndRestart(t *testing.T) {
	t.Parallel()
	home := filepath.Join(t.TempDir(), "private home")
	must(t, os.Mkdir(home, 0o700))
	dir := filepath.Join(home, strings.Repeat(`a long path, "quoted" 联想's $x `, 6), ".winnow")
	if local.Exists(dir) {
		t.Error("Exists before the first run")
	}
	first := open(t, dir, both)
	store(t, first, "kept")
	settings, err := query(first.DatabaseURL,
		`SELECT concat_ws(' ', current_setting('fsync'), current_setting('synchronous_commit'), current_setting('full_page_writes'),
			current_setting('server_encoding'), current_setting('listen_addresses'))`)
	if settings != "on on on UTF8 127.0.0.1" {
		t.Errorf("settings: %q, %v", settings, err)
	}
	must(t, first.Close())
	wantPrivate(t, home, first)
	must(t, occupy(t, first.NATSURL).Close(), occupy(t, first.DatabaseURL).Close())
	eventually(t, "the locks", func() error { return stopped(dir) })

	second := open(t, dir, both)
	must(t, recall(second, "kept"))
	if second.NATSURL != first.NATSURL || second.DatabaseURL != first.DatabaseURL {
		t.Error("the URLs changed")
	}
	if rules, _ := os.ReadFile(filepath.Join(dir, ".gitignore")); string(rules) != "*\n" || !local.Exists(dir) || !local.HasDatabase(dir) {
		t.Errorf("not a complete data directory; its .gitignore is %q", rules)
	}
}

// wantPrivate checks that nothing under root is open to others, and that no log has a password.
func wantPrivate(t *testing.T, root string, s *local.Services) {
	t.Helper()
	must(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		if filepath.Ext(path) == ".log" {
			log, _ := os.ReadFile(path)
			for _, service := range []string{s.NATSURL, s.DatabaseURL} {
				if password, _ := parse(t, service).User.Password(); strings.Contains(string(log), password) {
					t.Errorf("%s holds a password", path)
				}
			}
		}
		return err
	}))
}

func TestPasswordsAreRequired(t *testing.T) {
	t.Parallel()
	s := open(t, initialised(t), both)
	wrong := func(service string) string {
		u := parse(t, service)
		u.User = url.UserPassword(u.User.Username(), "wrong")
		return u.String()
	}
	if _, err := query(wrong(s.DatabaseURL), "SELECT 1"); !strings.Contains(fmt.Sprint(err), "28P01") {
		t.Errorf("Postgres: %v", err)
	}
	if err := recall(&local.Services{NATSURL: wrong(s.NATSURL)}, ""); !strings.Contains(fmt.Sprint(err), "Authorization") {
		t.Errorf("NATS: %v", err)
	}
}

func TestPostgresIsOnlyForThoseWhoNeedIt(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "mine.txt"), nil, 0o600), os.Chmod(dir, 0o750))
	t.Setenv("WINNOW_POSTGRES_BIN", t.TempDir())
	s := open(t, dir, natsOnly)
	wantRefusal(t, dir, both, "WINNOW_POSTGRES_BIN", "Install it with", "--database-url")
	store(t, s, "still here")
	if s.DatabaseURL != "" || local.HasDatabase(dir) {
		t.Error("there is a database")
	}

	// The folder was the user's own, and stays so.
	rules, _ := os.ReadFile(filepath.Join(dir, ".gitignore"))
	if info, _ := os.Stat(dir); info.Mode().Perm() != 0o750 || !strings.HasPrefix(string(rules), "/") {
		t.Errorf("mode %v, .gitignore %q", info.Mode(), rules)
	}
}

func TestServicesOutliveTheCommandThatStartedThem(t *testing.T) {
	t.Parallel()
	dir := initialised(t)
	reader, writer, err := os.Pipe()
	must(t, err)
	defer reader.Close()
	starter := startCommand(t, dir, func(cmd *exec.Cmd) { cmd.ExtraFiles = []*os.File{nil, nil, nil, nil, writer} })
	must(t, writer.Close())
	store(t, starter.services(t), "shared")
	s := open(t, dir, both)
	supervisor, postgres := supervisorPID(t, dir), postgresPID(t, dir)

	must(t, syscall.Kill(-starter.Process.Pid, syscall.SIGINT)) // as Ctrl-C does
	// Both end only if the services hold none of the command's files.
	_, outputErr := io.ReadAll(starter.output)
	_, extraErr := io.ReadAll(reader)
	must(t, outputErr, extraErr, recall(s, "shared"))
	if supervisorPID(t, dir) != supervisor || postgresPID(t, dir) != postgres {
		t.Error("the services were restarted")
	}
	must(t, s.Close())
	eventually(t, "the services to stop", func() error { return stopped(dir) })
}

func TestCommandsComeAndGoInAnyOrder(t *testing.T) {
	t.Parallel()
	dir := initialised(t)
	first := open(t, dir, both)
	store(t, first, "steady")
	must(t, first.Close())

	// Each round's openings race with each other, and with the last round's closings.
	var closing sync.WaitGroup
	for round := range 8 {
		var opening sync.WaitGroup
		for i := range 3 {
			opening.Add(1)
			closing.Go(func() {
				s, err := local.Open(t.Context(), dir, local.Need{NATS: true, Postgres: (round+i)%4 == 0}, nil)
				if err != nil {
					t.Error(err)
					opening.Done()
					return
				}
				err = recall(s, "steady")
				opening.Done()
				if err := errors.Join(err, s.Close()); err != nil {
					t.Error(err)
				}
			})
		}
		opening.Wait()
	}
	closing.Wait()
	must(t, occupy(t, first.NATSURL).Close(), occupy(t, first.DatabaseURL).Close())
}

func TestTakenPortsAreReplaced(t *testing.T) {
	t.Parallel()
	dir := initialised(t)
	before := open(t, dir, both)
	store(t, before, "moved")
	must(t, before.Close())
	occupy(t, before.NATSURL)
	occupy(t, before.DatabaseURL)
	must(t, recall(open(t, dir, both), "moved"))
}

func TestCopiedAndMovedDirectories(t *testing.T) {
	t.Parallel()
	dir := initialised(t)
	original := open(t, dir, both)
	store(t, original, "original")
	_, err := query(original.DatabaseURL, "CHECKPOINT")
	must(t, err)

	// The copy has the ports and the postmaster.pid of servers that are running.
	_ = exec.Command("cp", "-R", dir, dir+" copy").Run() // some cp complain of the socket
	copied := open(t, dir+" copy", both)
	must(t, recall(copied, "original"))
	store(t, copied, "copy")
	must(t, copied.Close(), recall(original, "original"))

	must(t, os.Rename(dir+" copy", dir+" moved"))
	must(t, recall(open(t, dir+" moved", both), "copy"))
}

func TestDirectoryRemovedWhileHeld(t *testing.T) {
	t.Parallel()
	dir := initialised(t)
	old := open(t, dir, both)
	must(t, os.Rename(dir, dir+" gone"))
	fresh := open(t, dir, natsOnly)
	store(t, fresh, "fresh")
	eventually(t, "the old services to stop", func() error { return stopped(dir + " gone") })
	must(t, old.Close(), recall(fresh, "fresh"))
	if local.HasDatabase(dir) {
		t.Error("the old holder made a database in the new directory")
	}
}

func TestStartFailuresReachTheCommand(t *testing.T) {
	t.Parallel()
	tests := []struct{ file, content, mention string }{
		{"postgres/postgresql.auto.conf", "no_such_setting = 1\n", "no_such_setting"},
		{"postgres/PG_VERSION", "99\n", "made by Postgres 99"},
		{"services.json", "{", "services.json is damaged"},
		{"nats", "a file in the folder's place", "NATS"},
	}
	dir := initialised(t)
	for _, tt := range tests {
		path := filepath.Join(dir, tt.file)
		moved := os.Rename(path, path+".good") == nil
		must(t, os.WriteFile(path, []byte(tt.content), 0o644))
		wantRefusal(t, dir, both, tt.mention)
		eventually(t, "the services to stop", func() error { return stopped(dir) })
		must(t, os.Remove(path))
		if moved {
			must(t, os.Rename(path+".good", path))
		}
	}
	store(t, open(t, dir, both), "mended")
}

func TestOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("every other test already runs as an ordinary user")
	}
	t.Parallel()
	nobody, err := user.Lookup("nobody")
	must(t, err)
	id, err := strconv.Atoi(nobody.Uid)
	must(t, err)
	home, err := os.MkdirTemp("", "winnow user ") //nolint:usetesting // only root may enter t.TempDir
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(home)) })
	self, err := os.Executable()
	program, dir := filepath.Join(home, "program"), filepath.Join(home, ".winnow")
	must(t, err, exec.Command("install", "-m", "755", self, program).Run(), os.Chown(home, id, id))

	theirs := startCommand(t, dir, func(cmd *exec.Cmd) {
		cmd.Path, cmd.Dir = program, home
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}
	})
	s := theirs.services(t)
	store(t, s, "mine")
	wantRefusal(t, dir, both, "belongs to user id "+nobody.Uid)
	must(t, recall(s, "mine"), theirs.finish())
	wantPrivate(t, dir, s)
}

func BenchmarkOpenAndClose(b *testing.B) {
	dir := initialised(b)
	must(b, open(b, dir, both).Close())
	for name, need := range map[string]local.Need{"nats": natsOnly, "both": both} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(b, open(b, dir, need).Close())
			}
		})
	}
}
