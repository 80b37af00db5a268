package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
)

// WithoutHeld puts null in place of an outcome's held values, so that no other value moves, and marks it as incomplete.
func WithoutHeld(o report.Outcome) report.Outcome {
	if o.Held == nil {
		return o
	}
	held := setOf(o.Held)
	o.Record, o.Incomplete, o.Stamp = leaveOut(o.Record, held), true, incompleteStamp(o.Stamp)
	o.Confidence = maps.Clone(o.Confidence)
	maps.DeleteFunc(o.Confidence, func(path string, _ float64) bool { return held[path] })
	return o
}

func incompleteStamp(stamp string) string {
	return report.IncompleteStampPrefix + strings.TrimPrefix(stamp, report.StampPrefix)
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}

func leaveOut(record json.RawMessage, paths map[string]bool) json.RawMessage {
	return replace(jsonvalue.Place{}, record, paths, json.RawMessage("null"))
}

// replace returns a value with another at some paths. If it has none of them, its bytes stay the same.
func replace(at jsonvalue.Place, value json.RawMessage, paths map[string]bool, with json.RawMessage) json.RawMessage {
	changed := false
	inner := func(at jsonvalue.Place, value json.RawMessage) json.RawMessage {
		rest := replace(at, value, paths, with)
		changed = changed || !bytes.Equal(rest, value)
		return rest
	}
	members := jsonvalue.Members(value)
	for i, m := range members {
		members[i].Value = inner(at.Member(m.Name), m.Value)
	}
	var items [][]byte
	for i, item := range jsonvalue.Items(value) {
		items = append(items, inner(at.Item(i), item))
	}
	switch {
	case paths[at.Path]:
		return with
	case !changed:
		return value
	case items != nil:
		return fmt.Appendf(nil, "[%s]", bytes.Join(items, []byte(",")))
	default:
		return jsonvalue.Join(members)
	}
}
