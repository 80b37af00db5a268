package local

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

const (
	binEnv      = "WINNOW_POSTGRES_BIN"
	oldestMajor = 13
)

// search lists the folders that may hold Postgres's programs, best first.
type search struct {
	Dirs     []string
	Explicit bool // Dirs is the one folder that binEnv names
}

func searchFromEnvironment() search {
	if dir := os.Getenv(binEnv); dir != "" {
		dir, _ = filepath.Abs(dir)
		return search{Dirs: []string{dir}, Explicit: true}
	}
	dirs := filepath.SplitList(os.Getenv("PATH"))
	if cache, err := os.UserCacheDir(); err == nil {
		dirs = append(dirs, filepath.Join(cache, "winnow", "postgres", "bin"))
	}
	dirs = append(dirs, filepath.Join(os.Getenv("CONDA_PREFIX"), "bin"))
	for _, pattern := range []string{
		"/opt/winnow/postgres/bin",          // for root, whose cache no other user may enter
		"/usr/lib/postgresql/*/bin",         // Debian, Ubuntu
		"/usr/pgsql-*/bin",                  // RHEL, Fedora
		"/usr/lib/postgresql[0-9]*/bin",     // SUSE
		"/usr/libexec/postgresql[0-9]*",     // Alpine
		"/opt/homebrew/opt/postgresql*/bin", // Homebrew
		"/usr/local/opt/postgresql*/bin",
		"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
		"/Applications/Postgres.app/Contents/Versions/*/bin",
		"/Library/PostgreSQL/*/bin", // EDB's installer
		"/usr/local/pgsql/bin",      // built from source
	} {
		matches, _ := filepath.Glob(pattern)
		slices.Reverse(matches) // newest first: every supported version has two digits
		dirs = append(dirs, matches...)
	}
	// A relative entry of PATH would run whatever the working folder holds.
	return search{Dirs: slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) })}
}

// servers returns the folders that hold both postgres and initdb. It follows a
// link to postgres, since often only that one is put on PATH.
func (s search) servers() []string {
	var found []string
	for _, dir := range s.Dirs {
		server, err := filepath.EvalSymlinks(filepath.Join(dir, "postgres"))
		if err != nil {
			continue
		}
		dir = filepath.Dir(server)
		if _, err := exec.LookPath(filepath.Join(dir, "initdb")); err == nil && !slices.Contains(found, dir) {
			found = append(found, dir)
		}
	}
	return found
}

// pick returns the first folder with a server of the wanted major version, or of any supported one for 0.
func (s search) pick(want int, versionOf func(dir string) (int, error)) (string, error) {
	var seen strings.Builder
	for _, dir := range s.servers() {
		major, err := versionOf(dir)
		switch {
		case err != nil:
			fmt.Fprintf(&seen, "\n  %s: %v", dir, err)
		case major == want, want == 0 && major >= oldestMajor:
			return dir, nil
		default:
			fmt.Fprintf(&seen, "\n  %s: version %d", dir, major)
		}
	}
	problem := fmt.Sprintf("no Postgres server of version %d or later was found", oldestMajor)
	if want != 0 {
		problem = fmt.Sprintf("the local database was made by Postgres %d, and no server of that version was found", want)
	}
	if s.Explicit {
		problem += fmt.Sprintf(" in %s, which %s names", s.Dirs[0], binEnv)
	}
	return "", fmt.Errorf("%s%s\nInstall it with `%s`, set %s to its bin folder, or use --database-url",
		problem, seen.String(), installCommand(packageManager(), want), binEnv)
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

func parseMajor(output string) (int, error) {
	match := versionPattern.FindStringSubmatch(output)
	if match == nil {
		return 0, fmt.Errorf("unexpected version %q", strings.TrimSpace(output))
	}
	return strconv.Atoi(match[1])
}

func packageManager() string {
	if runtime.GOOS == "darwin" {
		return "brew"
	}
	for _, name := range []string{"apt-get", "dnf", "zypper", "apk", "pacman"} {
		if _, err := exec.LookPath(name); err == nil || statOrNil("/usr/bin/"+name) != nil {
			return name
		}
	}
	return ""
}

// installCommand installs the given major version, or the usual one for 0.
func installCommand(manager string, major int) string {
	version := func(prefix string) string {
		if major == 0 {
			return ""
		}
		return prefix + strconv.Itoa(major)
	}
	switch manager {
	case "brew":
		return "brew install postgresql@" + cmp.Or(version(""), "17")
	case "apt-get":
		return "sudo apt-get install postgresql" + version("-")
	case "dnf", "zypper":
		return "sudo " + manager + " install postgresql" + version("") + "-server"
	case "apk":
		return "sudo apk add postgresql" + version("")
	case "pacman":
		if major == 0 {
			return "sudo pacman -S postgresql"
		}
	}
	return "conda install -c conda-forge postgresql" + version("=")
}

// FindPsql returns the path of psql, looking wherever the server is looked for.
func FindPsql() (string, error) {
	s := searchFromEnvironment()
	for _, dir := range append(s.Dirs, s.servers()...) {
		if path, err := exec.LookPath(filepath.Join(dir, "psql")); err == nil {
			return path, nil
		}
	}
	if path, err := exec.LookPath("psql"); err == nil {
		return path, nil
	}
	return "", errors.New("psql was not found: install it with `" + installCommand(packageManager(), 0) + "`, or set " + binEnv + " to its folder")
}
