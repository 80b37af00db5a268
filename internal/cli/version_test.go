package cli

import (
	"runtime/debug"
	"testing"
)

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
