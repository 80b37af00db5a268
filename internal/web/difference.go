package web

import (
	"cmp"
	"encoding/json"

	"winnow/internal/form"
	"winnow/internal/jsonvalue"
	"winnow/internal/task/schema"
)

// mostDifferences keeps two long lists that have little in common from filling the page.
const mostDifferences = 25

// difference is a value that two records do not share. One that a record lacks is empty.
type difference struct{ Label, Before, After string }

// differences are the first values in which two records differ, and a count of the rest.
type differences struct {
	Rows []difference
	More int
}

// differencesOf compares two records value by value. The schema, which may be nil, gives the labels.
func differencesOf(s *schema.Schema, before, after json.RawMessage) (d differences) {
	earlier, labels := map[string]json.RawMessage{}, labelsOf(s, before, after)
	add := func(path string, before, after json.RawMessage) {
		switch row := (difference{cmp.Or(labels[path], path), differenceText(before), differenceText(after)}); {
		case row.Before == row.After, before != nil && after != nil && jsonvalue.Equal(before, after):
		case len(d.Rows) < mostDifferences:
			d.Rows = append(d.Rows, row)
		default:
			d.More++
		}
	}
	old := jsonvalue.Values(before)
	for _, v := range old {
		earlier[v.Path] = v.JSON
	}
	for _, v := range jsonvalue.Values(after) {
		add(v.Path, earlier[v.Path], v.JSON)
		delete(earlier, v.Path)
	}
	for _, v := range old {
		if _, isGone := earlier[v.Path]; isGone {
			add(v.Path, v.JSON, nil)
		}
	}
	return d
}

// labelsOf gives, by path, the labels that a form has for some records' values. A record that is too large for a form has none.
func labelsOf(s *schema.Schema, records ...json.RawMessage) map[string]string {
	labels := map[string]string{}
	for _, record := range records {
		for field := range form.New(s, record, nil).Fields() {
			labels[field.Path] = field.FullLabel()
		}
	}
	return labels
}

// differenceText is one side of a difference. All the ways to hold nothing read alike, so they do not differ.
func differenceText(value json.RawMessage) string {
	switch string(value) {
	case "", "null", "[]", "{}":
		return ""
	case "true":
		return "yes"
	case "false":
		return "no"
	default:
		return jsonvalue.Text(value)
	}
}
