package evidence

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/evidence/list"
	"winnow/internal/task/schema"
)

// target is one value of the record.
type target struct {
	list.Value
	path  string
	value *value
	// item is the innermost list item that it is in, or nil.
	item *list.Item
	// rank is the index of the first path that selects it.
	rank int
	// isAbsent says that its occurrences are all digits of some code.
	isAbsent bool
}

// isFound reports whether a target has evidence, once it has been looked for.
func (t *target) isFound() bool {
	return len(t.Occurrences) > 0 && !t.IsMisplaced && !t.isAbsent && (t.item == nil || !t.item.IsAbsent)
}

// selection is what is looked for in one record.
type selection struct {
	fields  Fields
	targets []*target
	// values holds the targets' values once each, and those of their items that help to find them.
	values []*value
	// known finds those of them that are in lists, where equal values are common.
	known map[wanted]*value
	// lists holds the items at each path, parents before their children.
	lists    [][]*list.Item
	listAt   map[string]int
	targetOf map[*list.Value]*target
	// booleans holds the paths of those that [Locate] passes over.
	booleans []string
}

// position is a place in the record.
type position struct {
	path string
	// pattern is the path without its indexes, and itemPattern is as much of it as leads to item.
	pattern, itemPattern string
	item                 *list.Item
	named
	// rests holds what remains of each path that may still select something here.
	rests []rest
	// quotesNames says that path is as in [jsonvalue.Values].
	quotesNames bool
}

type rest struct {
	path string
	rank int
}

func selectTargets(record any, fields Fields) *selection {
	s := &selection{fields: fields}
	root := position{named: named{shape: fields.Shape}, quotesNames: fields.everyPlace}
	root.rests = make([]rest, 0, len(fields.Paths))
	for rank, path := range fields.Paths {
		root.rests = append(root.rests, rest{strings.TrimPrefix(strings.ReplaceAll(path, "[]", ""), "."), rank})
	}
	if len(root.rests) == 0 && !fields.All {
		return s
	}
	s.known, s.listAt, s.targetOf = map[wanted]*value{}, map[string]int{}, map[*list.Value]*target{}
	s.walk(record, root, nil)
	slices.SortStableFunc(s.targets, func(a, b *target) int { return a.rank - b.rank })
	return s
}

// walk collects the values in node, which is a member of parent if that is not nil.
func (s *selection) walk(node any, at position, parent map[string]any) {
	switch node := node.(type) {
	case nil:
	case map[string]any:
		names := slices.AppendSeq(make([]string, 0, len(node)), maps.Keys(node))
		slices.Sort(names)
		for _, name := range names {
			if inner := at.member(name); s.fields.All || len(inner.rests) > 0 || at.item != nil {
				s.walk(node[name], inner, node)
			}
		}
	case []any:
		if s.fields.All || len(at.rests) > 0 {
			s.walkList(node, at)
		}
	default:
		s.add(node, at, parent)
	}
}

func (s *selection) walkList(nodes []any, at position) {
	isTuple := at.item != nil && at.pattern == at.itemPattern // a row that is given as a list of its cells
	for i, node := range nodes {
		index := "[" + strconv.Itoa(i) + "]"
		inner := at.element(i, index)
		if _, isObject := node.(map[string]any); isTuple && !isObject {
			inner.pattern += index
		} else {
			inner.pattern += "[]"
			inner.item, inner.itemPattern = &list.Item{Parent: at.item}, inner.pattern
			n, ok := s.listAt[inner.pattern]
			if !ok {
				n, s.listAt[inner.pattern], s.lists = len(s.lists), len(s.lists), append(s.lists, nil)
			}
			s.lists[n] = append(s.lists[n], inner.item)
		}
		s.walk(node, inner, nil)
	}
}

func (s *selection) add(scalar any, at position, parent map[string]any) {
	_, isBoolean := scalar.(bool)
	_, isNumber := scalar.(json.Number)
	w := wanted{text: textOf(scalar), isNumber: isNumber}
	isWritten := !isBoolean && strings.TrimSpace(w.text) != "" && !at.shape.IsChosen(scalar)

	t := &target{path: at.path, item: at.item}
	selected := slices.IndexFunc(at.rests, func(r rest) bool { return r.path == "" })
	switch {
	case s.fields.everyPlace && isBoolean:
		s.booleans = append(s.booleans, at.path)
		return
	case s.fields.everyPlace && strings.TrimSpace(w.text) == "":
		return
	case selected >= 0:
		t.rank, s.targets = at.rests[selected].rank, append(s.targets, t)
	case isWritten && s.fields.All:
		s.targets = append(s.targets, t)
	case isWritten && at.item != nil:
		t.IsContext = true
	default:
		return
	}
	if isNumber {
		w.field = at.named
	}
	if t.value = s.known[w]; t.value == nil {
		t.value = newValue(w, parent)
		s.values = append(s.values, t.value)
	}
	t.Sought = &t.value.Sought
	t.value.isNeeded = t.value.isNeeded || !t.IsContext
	if at.item != nil || s.fields.everyPlace {
		s.known[w], t.value.wantsAll = t.value, true
	}
	if at.item != nil {
		t.Field = at.pattern[len(at.itemPattern):]
		at.item.Values, s.targetOf[&t.Value] = append(at.item.Values, &t.Value), t
	}
}

func textOf(scalar any) string {
	switch scalar := scalar.(type) {
	case string:
		return scalar
	case json.Number:
		return scalar.String()
	default:
		return fmt.Sprint(scalar)
	}
}

func (p position) member(name string) position {
	inner := p
	inner.path, inner.named, inner.rests = strings.TrimPrefix(p.path+"."+name, "."), named{name, p.shape.Member(name)}, nil
	if p.quotesNames {
		inner.path = jsonvalue.Place{Path: p.path}.Member(name).Path
	}
	if inner.pattern = inner.path; p.item != nil {
		inner.pattern = p.pattern + "." + name
	}
	for _, r := range p.rests {
		// Matching the name against the path lets a name hold dots.
		if after, ok := cutStep(r.path, name); ok || r.path == "" {
			inner.rests = append(inner.rests, rest{after, r.rank})
		}
	}
	return inner
}

func (p position) element(i int, index string) position {
	inner := p
	inner.path, inner.shape, inner.rests = p.path+index, p.shape.Item(i), nil
	for _, r := range p.rests {
		if after, ok := cutStep(r.path, index); ok {
			inner.rests = append(inner.rests, rest{after, r.rank})
		} else if !strings.HasPrefix(r.path, "[") {
			inner.rests = append(inner.rests, r)
		}
	}
	return inner
}

// cutStep returns what follows step, if path begins with that whole step.
func cutStep(path, step string) (after string, ok bool) {
	after, ok = strings.CutPrefix(path, step)
	if !ok || after != "" && after[0] != '.' && after[0] != '[' {
		return "", false
	}
	return strings.TrimPrefix(after, "."), true
}

// named is a field of the schema.
type named struct {
	name  string
	shape *schema.Shape
}
