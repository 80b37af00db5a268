package cli

import (
	"cmp"
	"fmt"
	"strings"

	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/task"
)

// readings prints what each reading gave, and the places in which they differ.
func (w storyWriter) readings(s *app.Story) {
	if s.Readings == nil {
		return
	}
	if s.Differences == nil {
		fmt.Fprintf(w, "readings: %d, which differ in no value\n", len(s.Readings))
	} else {
		fmt.Fprintf(w, "readings: %d, which differ in %s\n", len(s.Readings), display.Count(len(s.Differences), "value"))
	}
	for _, r := range s.Readings {
		w.field("  ", fmt.Sprintf("%s (%s)", display.Line(r.Model), r.Role), cmp.Or(string(r.Record), "no record"))
	}
	for _, d := range s.Differences {
		given, asked := make([]string, len(d.Given)), len(s.Readings)
		for i, value := range d.Given {
			given[i] = s.Readings[i].Model + " " + cmp.Or(string(value), "nothing")
			if !s.Readings[i].WasAsked(d.Path) {
				given[i], asked = s.Readings[i].Model+" was not asked", asked-1
			}
		}
		w.field("  ", display.Line(d.Path), fmt.Sprintf("%s, by %d of %d (%s)", cmp.Or(string(d.Value), "left out"), d.Agreed, asked, strings.Join(given, ", ")))
	}
}

// reportReaders says how often a dry run's tokens would be sent.
func (inv *invocation) reportReaders(readers *task.Readers, tokens int64) {
	if readers == nil {
		return
	}
	readings := int64(1 + len(readers.Models))
	text := fmt.Sprintf("With its readers, each document is read %d times, for %s tokens in all.", readings, display.Number(readings*tokens))
	if readers.TieBreak != nil {
		text += fmt.Sprintf(" Where the readings differ, %s reads it too.", readers.TieBreak.Name)
	}
	inv.sayf("%s", text)
}
