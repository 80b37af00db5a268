package cli

import (
	"os"
	"runtime/debug"
	"strings"
	"testing"

	"winnow/internal/display"
)

func TestTheCommandVersionIsTheFlag(t *testing.T) {
	for _, arg := range []string{"version", "--version"} {
		var out strings.Builder
		inv := &invocation{stdout: &out, console: display.NewConsole(os.Stderr)}
		if status, want := inv.execute(inv.winnowCommand(), []string{arg}), "winnow version "+programVersion()+"\n"; status != 0 || out.String() != want {
			t.Errorf("%s exits with %d and prints %q, want %q", arg, status, &out, want)
		}
	}
}

func TestEveryBuildKnowsItsVersion(t *testing.T) {
	commit := debug.BuildSetting{Key: "vcs.revision", Value: "0123456789abcdef"}
	for want, build := range map[string][]debug.BuildSetting{
		release:                       nil,
		release + "+0123456":          {commit, {Key: "vcs.modified", Value: "false"}},
		release + "+0123456.modified": {commit, {Key: "vcs.modified", Value: "true"}},
	} {
		if got := versionOf(build); got != want {
			t.Errorf("the version is %s, want %s", got, want)
		}
	}
}
