package schema

import (
	"cmp"
	"maps"
	"slices"

	"winnow/internal/jsonvalue"
)

// SameWording reports whether two schemas have the same fields, with the same titles, descriptions
// and examples. Their constraints may differ. Text behind a $ref counts for the field that refers to it.
func SameWording(a, b *Schema) bool {
	return a.text == b.text || sameWording([]*node{a.root}, []*node{b.root}, map[string]bool{})
}

// sameWording compares what two sets of subschemas say about one field. seen ends a recursion.
func sameWording(a, b []*node, seen map[string]bool) bool {
	key := place{a, b}.key()
	if seen[key] {
		return true
	}
	seen[key] = true
	x, y := wordingOf(a), wordingOf(b)
	return maps.Equal(x.text, y.text) &&
		maps.EqualFunc(x.properties, y.properties, func(a, b []*node) bool { return sameWording(a, b, seen) })
}

// wording is what a schema says about one field. The items of a list count as the list's field.
type wording struct {
	text       map[string]bool
	properties map[string][]*node
}

func wordingOf(schemas []*node) wording {
	w := wording{text: map[string]bool{}, properties: map[string][]*node{}}
	visited := map[*node]bool{}
	for pending := slices.Clone(schemas); len(pending) > 0; pending = pending[1:] {
		n := pending[0]
		if !n.Is(jsonvalue.Object) || visited[n] {
			continue
		}
		visited[n], pending = true, append(pending, n.Info.ref)
		for _, keyword := range []string{"title", "description", "examples"} {
			if text := n.Get(keyword); text != nil {
				// In a oneOf of consts, the text explains its own const.
				w.text[keyword+text.String()+cmp.Or(n.Get("const"), newObject()).String()] = true
			}
		}
		for _, sub := range subschemas(n) {
			switch sub.Info.parent {
			case n.Get("properties"):
				w.properties[sub.Key] = append(w.properties[sub.Key], sub)
			case n.Get("$defs"), n.Get("definitions"): // These count where they are referred to.
			default:
				pending = append(pending, sub)
			}
		}
	}
	return w
}
