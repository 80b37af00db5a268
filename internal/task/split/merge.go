package split

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"winnow/internal/task/schema"
)

// merger holds what merging has found so far.
type merger struct {
	parts  []Part
	chosen []string

	disputes []Dispute
	gaps     []string
}

// Merged is what the parts say together.
type Merged struct {
	// Record has null in the place of each dispute and each gap.
	Record json.RawMessage
	// Disputes are the places for which the parts give different values.
	Disputes []Dispute
	// Gaps are the places that need a value, and for which no part gives one.
	Gaps []string
}

// finding is what one part gives for one place in the record.
type finding struct {
	part  int
	value any
}

// Merge joins records, one for each part, each of which fits the schema's
// [schema.Schema.Partial]. chosen lists the labels of options that settle disputes.
func Merge(shape *schema.Shape, parts []Part, records []json.RawMessage, chosen []string) Merged {
	findings := make([]finding, len(records))
	for i, record := range records {
		decoder := json.NewDecoder(bytes.NewReader(record))
		decoder.UseNumber()
		findings[i].part = i
		_ = decoder.Decode(&findings[i].value) // the reader wrote it
	}
	m := merger{parts: parts, chosen: chosen}
	record := m.merge(findings, shape, "", true)
	return Merged{Record: encode(record), Disputes: m.disputes, Gaps: m.gaps}
}

// merge returns the value for one place. needed says that the place cannot be left out.
func (m *merger) merge(findings []finding, shape *schema.Shape, path string, needed bool) any {
	needed = needed && !shape.Allows(schema.Null)
	findings = slices.DeleteFunc(slices.Clone(findings), func(f finding) bool {
		return f.value == nil || !needed && isHollow(f.value)
	})
	switch {
	case len(findings) == 0:
		if needed {
			m.gaps = append(m.gaps, path)
		}
		return nil
	case allAre[map[string]any](findings):
		return m.mergeObjects(findings, shape, path)
	case allAre[[]any](findings):
		return m.mergeLists(findings, shape, path)
	default:
		return m.choose(findings, path)
	}
}

func (m *merger) mergeObjects(findings []finding, shape *schema.Shape, path string) object {
	members := map[string][]finding{}
	for _, f := range findings {
		for name, value := range f.value.(map[string]any) {
			members[name] = append(members[name], finding{f.part, value})
		}
	}
	var merged object
	for _, name := range append(shape.Names(), slices.Sorted(maps.Keys(members))...) {
		if given, ok := members[name]; ok {
			delete(members, name)
			merged = append(merged, member{name, m.merge(given, shape.Member(name), schema.JoinPath(path, name), !shape.MayOmit(name))})
		}
	}
	return merged
}

func allAre[T any](findings []finding) bool {
	return !slices.ContainsFunc(findings, func(f finding) bool { _, ok := f.value.(T); return !ok })
}

// isHollow reports whether a value is an object that holds nothing but nulls.
func isHollow(value any) bool {
	members, ok := value.(map[string]any)
	for _, member := range members {
		ok = ok && (member == nil || isHollow(member))
	}
	return ok && len(members) > 0
}

// same allows for the case of letters and the spelling of numbers.
func same(a, b any) bool {
	switch a := a.(type) {
	case string:
		b, ok := b.(string)
		return ok && strings.EqualFold(a, b)
	case json.Number:
		b, ok := b.(json.Number)
		x, errX := decimal.NewFromString(string(a))
		y, errY := decimal.NewFromString(string(b))
		return ok && errX == nil && errY == nil && x.Equal(y)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, same)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, same)
	default:
		return a == b
	}
}

// object keeps its members in order.
type object []member

type member struct {
	name  string
	value any
}

func (o object) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(o))
	for i, m := range o {
		members[i] = slices.Concat(encode(m.name), []byte(":"), encode(m.value))
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

func encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return bytes.TrimSpace(out.Bytes())
}
