package schema

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"winnow/internal/jsonvalue"
)

// longDescription is about a hundred tokens, paid for on every call.
const longDescription = 400

// keywordWarnings looks at subschemas as their author wrote them.
func keywordWarnings(schemas []*node, oldDraft bool) []string {
	var warnings []string
	for _, n := range schemas {
		for _, keyword := range n.Children {
			if warning := keywordWarning(keyword, oldDraft); warning != "" {
				warnings = append(warnings, errorAt(keyword, "%s", warning).Error())
			}
		}
	}
	return warnings
}

func keywordWarning(keyword *node, oldDraft bool) string {
	isNull := func(n *node) bool { return n.Is(jsonvalue.Null) }
	namesNull := func(n *node) bool { return n.Text == "null" }
	switch key := keyword.Key; {
	case oldDraft && ignoredBesideRef(keyword):
		return "this draft ignores " + quote(key) + ` beside "$ref"; put both in "allOf"`
	case key == "description" && utf8.RuneCountInString(keyword.Text) > longDescription:
		return fmt.Sprintf("this description is very long (%d characters), and is sent with every call", utf8.RuneCountInString(keyword.Text))
	case key == "nullable" && keyword.Is(jsonvalue.True):
		return `"nullable" belongs to OpenAPI and does nothing here; add "null" to "type", as in ["string", "null"]`
	case key == "enum" && slices.ContainsFunc(keyword.Info.parent.Get("type").List(), namesNull) && !slices.ContainsFunc(keyword.Children, isNull):
		return `the type allows null but the enum does not list it, so null is refused; add null to "enum"`
	case key == "format" && keyword.Is(jsonvalue.String) && jsonschema.Formats[keyword.Text] == nil:
		return "the format " + quote(keyword.Text) + " is unknown, so it is not checked"
	case slices.Contains(assertions, key) || slices.Contains(annotations, key) || key == "id" || key == "nullable" || strings.HasPrefix(key, "x-"):
		return ""
	}
	if meant := nearestKeyword(keyword.Key); meant != "" {
		return fmt.Sprintf("%s is not a keyword, so it is ignored; did you mean %s?", quote(keyword.Key), quote(meant))
	}
	if keyword.Get("type").Is(jsonvalue.String) {
		return quote(keyword.Key) + ` is not a keyword, so it is ignored; a field belongs under "properties"`
	}
	return ""
}

// shorthands are the names that other schema languages have for keywords.
var shorthands = map[string]string{"min": "minimum", "max": "maximum", "regex": "pattern", "desc": "description", "choices": "enum", "fields": "properties"}

func nearestKeyword(word string) string {
	word = strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(word))
	if meant := shorthands[word]; meant != "" || len(word) > 30 {
		return meant
	}
	nearest, least := "", 2
	if len(word) > 6 {
		least = 3
	}
	for _, keyword := range slices.Concat(assertions, annotations) {
		if distance := editDistance(word, strings.ToLower(keyword)); distance < least {
			nearest, least = keyword, distance
		}
	}
	return nearest
}

// editDistance counts the insertions, deletions, replacements and swaps of neighbours that turn a into b.
func editDistance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			if a[i-1] == b[j-1] {
				d[i][j] = d[i-1][j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], 1+d[i-2][j-2])
			}
		}
	}
	return d[len(a)][len(b)]
}

// shapeWarnings looks at what the schema demands of a model.
func shapeWarnings(record *Shape) []string {
	var warnings, notNullable []string
	seen := map[*Form]bool{}
	var visit func(shape *Shape, prefix string)
	visit = func(shape *Shape, prefix string) {
		if shape == nil {
			return
		}
		for _, form := range shape.Forms {
			if seen[form] {
				continue
			}
			seen[form] = true
			for _, property := range form.Properties {
				path := prefix + property.Name
				switch {
				case !property.Required:
				case !form.Map && !slices.ContainsFunc(form.parts, func(n *node) bool { return n.Get("properties").Has(property.Name) }):
					warnings = append(warnings, quote(path)+` is required but is not among the "properties"`)
				case !property.Shape.Allows(Null | Array | Object):
					notNullable = appendNew(notNullable, path)
				}
				visit(property.Shape, path+".")
			}
			visit(form.items, prefix)
		}
	}
	visit(record, "")
	if len(notNullable) > 0 {
		warnings = append(warnings, "required and cannot be null: "+joinLimited(notNullable, ", ")+
			`. A document that lacks one is rejected, and a model may invent it instead; add "null" to the type of any that may be absent`)
	}
	return warnings
}
