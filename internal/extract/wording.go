package extract

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// SameWording reports whether two definitions put the same question to a model,
// so that a reply to one is also a reply to the other. Constraints may differ,
// since a reply can be checked against them afterwards. The schema's fields and
// their descriptions may not: a model cannot have answered what it was not asked.
func SameWording(a, b Definition) bool {
	return a.Instructions == b.Instructions &&
		a.Prompt == b.Prompt &&
		a.Split == b.Split &&
		a.AskPerson == b.AskPerson && slices.Equal(a.Tools, b.Tools) &&
		slices.EqualFunc(a.Examples, b.Examples, sameExample) &&
		maps.EqualFunc(schemaWording(a.Schema), schemaWording(b.Schema), maps.Equal) &&
		maps.EqualFunc(schemaWording(a.SimpleSchema), schemaWording(b.SimpleSchema), maps.Equal)
}

// sameExample compares stored forms, since storing changes the spacing and the escapes of JSON.
func sameExample(a, b Example) bool {
	storedA, errA := json.Marshal(a)
	storedB, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(storedA, storedB)
}

// redescribesAField reports whether a field that two definitions share is described otherwise.
func redescribesAField(a, b Definition) bool {
	other := schemaWording(b.Schema)
	for field, prose := range schemaWording(a.Schema) {
		if otherProse, shared := other[field]; shared && field != "" && !maps.Equal(prose, otherProse) {
			return true
		}
	}
	return false
}

// wording holds the prose about each field of a schema, by path. The root's path is empty.
type wording map[string]map[string]bool

func schemaWording(text string) wording {
	var root any
	if err := json.Unmarshal([]byte(text), &root); err != nil {
		return wording{"": {text: true}}
	}
	words := wording{"": {}}
	collectWording(root, "", words)
	return words
}

func collectWording(node any, field string, words wording) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			collectWording(item, field, words)
		}
	case map[string]any:
		for keyword, value := range node {
			switch keyword {
			case "title", "description", "examples":
				words[field][fmt.Sprint(keyword, " ", value)] = true
			case "properties", "$defs", "definitions":
				members, _ := value.(map[string]any)
				for name, member := range members {
					path := field + "/" + name
					if words[path] == nil {
						words[path] = map[string]bool{}
					}
					collectWording(member, path, words)
				}
			case "enum", "const", "default": // data, not schemas
			default:
				collectWording(value, field, words)
			}
		}
	}
}
