package cli

import "runtime/debug"

// release is in the source, so that a build from any copy of it knows its version. The Makefile reads this line.
const release = "0.2.0-dev"

// programVersion is the release, and the commit if Go has recorded one.
func programVersion() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return release
	}
	return versionOf(info.Settings)
}

func versionOf(build []debug.BuildSetting) string {
	var commit, changes string
	for _, s := range build {
		switch {
		case s.Key == "vcs.revision":
			commit = "+" + s.Value[:min(len(s.Value), 7)]
		case s.Key == "vcs.modified" && s.Value == "true":
			changes = ".modified"
		}
	}
	return release + commit + changes
}
