package recordview

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// maxName is in bytes. Postgres would cut a longer name silently.
const maxName = 63

// GiveNames names a new view. A list's view leaves the names of tasks to them.
func (v *View) GiveNames(taken, tasks []string) {
	isFree := func(name string) bool {
		return name != v.Name && !slices.Contains(taken, name) && (name == v.Task || !slices.Contains(tasks, name))
	}
	parts := []string{v.Task}
	for _, keys := range v.Lists {
		parts = append(parts, listName(keys))
	}
	v.Name = firstFree(strings.Join(parts, "__"), "", isFree)
	v.WithoutHeld = firstFree(v.Name, "__without_held", isFree)
}

func listName(keys []string) string { return cmp.Or(strings.Join(keys, "_"), "items") }

// nameColumns names the columns that have no name. Names differ by more than case, since many tools ignore it.
func (v *View) nameColumns(given map[string]string) {
	v.Given = map[string]string{}
	maps.Copy(v.Given, given)
	own, inUse := map[string]bool{}, map[string]bool{}
	for _, c := range slices.Concat(v.keyColumns(), v.detailColumns(Schemas{})) {
		own[strings.ToLower(c.name)] = true
	}
	var unnamed []*Column
	for i, c := range v.Columns {
		if inUse[strings.ToLower(c.Name)] = true; c.Name == "" {
			unnamed = append(unnamed, &v.Columns[i])
		}
	}
	// The field a_b has the first claim to its name, before a.b.
	slices.SortStableFunc(unnamed, func(a, b *Column) int { return cmp.Compare(len(a.Keys), len(b.Keys)) })
	for _, c := range unnamed {
		base, suffix := cmp.Or(strings.Join(c.Keys, "_"), "value"), ""
		if first := v.Columns[slices.IndexFunc(v.Columns, c.sameField)]; first.Name != "" {
			base, suffix = first.Name, "_"+c.Type
		} else if own[strings.ToLower(base)] {
			base = "record_" + base
		}
		c.Name = firstFree(base, suffix, func(name string) bool {
			name = strings.ToLower(name)
			return !own[name] && !inUse[name] && cmp.Or(v.Given[name], c.Field) == c.Field
		})
		inUse[strings.ToLower(c.Name)], v.Given[strings.ToLower(c.Name)] = true, c.Field
	}
}

// firstFree tries base and suffix, and then the same with _2, _3 and so on. It cuts base to make room.
func firstFree(base, suffix string, isFree func(string) bool) string {
	for n, end := 1, suffix; ; n, end = n+1, suffix+"_"+strconv.Itoa(n+1) {
		if name := strings.ToValidUTF8(base[:min(len(base), maxName-len(end))], "") + end; isFree(name) {
			return name
		}
	}
}
