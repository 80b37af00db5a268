package app

import (
	"cmp"
	"regexp"
	"strings"

	"winnow/internal/jobs"
	"winnow/internal/store/report"
)

// ReplayCommand is what a person types to replay the rejects that have a cause.
func ReplayCommand(a jobs.Address, cause report.Cause) string {
	if cause.Field == report.NoField && cause.Kind == cause.Reason {
		cause.Field = "" // no reply was at fault, so none of these has a field
	}
	return Command("replay", a) + Flag("reason", cause.Reason, "") + Flag("kind", cause.Kind, "") + Flag("field", cause.Field, "")
}

// Command is what a person types to apply a subcommand to a batch.
func Command(name string, a jobs.Address) string {
	return "winnow " + name + " " + shellWord(a.Task) + Flag("batch", cmp.Or(a.Batch, jobs.DefaultBatch), jobs.DefaultBatch)
}

// Flag is to be added to a command. It is empty for the usual value.
func Flag(name, value, usual string) string {
	if value == usual {
		return ""
	}
	return " --" + name + " " + shellWord(value)
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// shellWord quotes text for a POSIX shell. A field's name may be a model's invention.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
