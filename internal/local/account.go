//go:build unix

package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
)

// An account is the user that Postgres runs as. The zero value is our own.
type account struct {
	name       string
	credential *syscall.Credential
}

// postgresAccount picks another user when we are root, because Postgres refuses to run as root.
func postgresAccount() (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	if runtime.GOOS != "linux" {
		return account{}, errors.New("the local Postgres does not run as root on this system: run without sudo, or use --database-url")
	}
	for _, name := range []string{"postgres", "nobody"} {
		found, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseUint(found.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(found.Gid, 10, 32)
		if uidErr == nil && gidErr == nil && uid != 0 {
			return account{name: name, credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil
		}
	}
	return account{}, errors.New("there is no user postgres or nobody to run Postgres, which refuses root: add one, or use --database-url")
}

func (a account) isOtherUser() bool { return a.credential != nil }

func (a account) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = "/"
	cmd.Env = serviceEnv()
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.credential}
	endWithParent(cmd.SysProcAttr)
	return cmd
}

// versionOf returns the major version of the server in bin, if the account can run it.
func (a account) versionOf(bin string) (int, error) {
	output, err := a.command(filepath.Join(bin, "postgres"), "--version").Output()
	if a.isOtherUser() && errors.Is(err, fs.ErrPermission) {
		return 0, fmt.Errorf("user %s, who runs Postgres for root, may not run it from there", a.name)
	}
	if err != nil {
		return 0, err
	}
	return parseMajor(string(output))
}

// takeOwnership gives a cluster to the account and makes it private, as Postgres demands. A copy,
// or one restored from an archive, may have another owner or mode.
func (a account) takeOwnership(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if err := os.Chmod(path, 0o700); err != nil || !a.isOtherUser() || owner(info) == int(a.credential.Uid) {
		return err
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	defer root.Close()
	var names []string
	if err := fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)
		return err
	}); err != nil {
		return err
	}
	// The top comes last, since its owner says whether this was finished.
	for _, name := range slices.Backward(names) {
		if err := root.Lchown(name, int(a.credential.Uid), int(a.credential.Gid)); err != nil {
			return fmt.Errorf("give %s to user %s: %w", path, a.name, err)
		}
	}
	return nil
}
