package cli

import (
	"fmt"
	"slices"
	"strings"

	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/lists"
)

// shownGroups bounds the lines of one kind, since every record may need other fields.
const shownGroups = 8

// groupLines has a line for each group. describe gets the number of documents, and what they have in common.
func groupLines(groups app.Groups, describe func(count string, g app.Group) string) []string {
	if len(groups) > shownGroups {
		rest := groups[shownGroups-1:]
		groups = append(slices.Clip(groups[:shownGroups-1]), app.Group{What: rest[0].What + " or the like", Count: rest.Total(), IDs: rest[0].IDs})
	}
	return lists.Map(groups, func(g app.Group) string { return describe(display.Number(g.Count), g) })
}

// namesOf lists a group's first ids.
func namesOf(g app.Group) string {
	names := display.Line(strings.Join(g.IDs, ", "))
	if more := g.Count - int64(len(g.IDs)); more > 0 {
		names += " and " + display.Number(more) + " more"
	}
	return names
}

// changeLines says what a change of the task means for the outcomes that there are.
func changeLines(c app.Changes) []string {
	lines := slices.Concat(
		groupLines(c.Asked, func(n string, g app.Group) string {
			return fmt.Sprintf("%s to be asked only for %s, keeping every other value", n, g.What)
		}),
		groupLines(c.Refused, func(n string, g app.Group) string {
			return fmt.Sprintf("%s of those with %s (%s): if no answer passes, the record is rejected, and loses its verdicts and approval", n, g.What, namesOf(g))
		}),
		groupLines(c.Whole, func(n string, g app.Group) string {
			return fmt.Sprintf("%s to be read again whole, since %s", n, g.What)
		}),
		freeLines(c), warningLines(c))
	return lists.Map(lines, func(line string) string { return "  " + line })
}

func freeLines(c app.Changes) []string {
	return groupLines(c.Free, func(n string, g app.Group) string { return fmt.Sprintf("%s %s, for free", n, g.What) })
}

func warningLines(c app.Changes) []string {
	return slices.Concat(
		groupLines(c.Personal, func(n string, g app.Group) string {
			return fmt.Sprintf("%s with a person's value in %s, which has changed and is not asked for again: check %s", n, g.What, namesOf(g))
		}),
		groupLines(c.Dropped, func(n string, g app.Group) string {
			return fmt.Sprintf("%s with a person's value in %s, which goes with that field (%s); `winnow show ID` still has it", n, g.What, namesOf(g))
		}),
		groupLines(c.Left, func(n string, g app.Group) string {
			return fmt.Sprintf("%s left with the fields of an earlier version (%s), since %s", n, namesOf(g), g.What)
		}))
}

// changeNotes are for a run's summary.
func changeNotes(address app.Address, s app.RunSummary) []string {
	notes := lists.Map(freeLines(s.Stale.Changes), func(line string) string { return line + "." })
	for _, line := range warningLines(s.Stale.Changes) {
		notes = append(notes, "warning: "+line+".")
	}
	for _, g := range s.Behind {
		notes = append(notes, fmt.Sprintf("warning: %s had begun under an earlier version of the task, and ended under it (%s). `%s --outdated` brings them up to date.",
			display.Number(g.Count), namesOf(g), app.Command("replay", address)))
	}
	for _, g := range s.NotGrown {
		notes = append(notes, fmt.Sprintf("warning: %s did not get the new fields, and kept the earlier record (%s): see `error`.", display.Number(g.Count), namesOf(g)))
	}
	return notes
}
