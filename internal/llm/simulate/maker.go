package simulate

import (
	"encoding/json"
	"maps"
	"math"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// Past these bounds a maker adds nothing optional.
	fullDepth, fullValues = 4, 200
	// Past these it gives up, which ends a schema that requires itself.
	maxDepth, maxValues = 40, 20_000
)

// maker guesses at a value that fits a schema. It knows the common keywords and
// leaves the rest to chance: the validator has the last word.
type maker struct {
	root   any
	random *rand.Rand
	// fullness is the chance that an optional part is made.
	fullness float64
	made     int
}

// constraints are subschemas that all apply to one value.
type constraints []map[string]any

// all returns a keyword's value in each subschema that has it with the type T.
func all[T any](c constraints, keyword string) (values []T) {
	for _, part := range c {
		if value, ok := part[keyword].(T); ok {
			values = append(values, value)
		}
	}
	return values
}

// lower is the tightest of the lower bounds under some keywords, and upper of the upper.
func (c constraints) lower(none float64, keywords ...string) float64 {
	return slices.Max(append(c.numbers(keywords), none))
}

func (c constraints) upper(keywords ...string) float64 {
	return slices.Min(append(c.numbers(keywords), math.Inf(1)))
}

func (c constraints) numbers(keywords []string) (numbers []float64) {
	for _, keyword := range keywords {
		for _, n := range all[json.Number](c, keyword) {
			if f, err := n.Float64(); err == nil {
				numbers = append(numbers, f)
			}
		}
	}
	return numbers
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// gather follows references and allOf, and takes one branch of each choice.
func (m *maker) gather(schemas []any, depth int) (c constraints) {
	for _, s := range schemas {
		part, ok := s.(map[string]any)
		if m.made++; !ok || depth > maxDepth || m.made > maxValues {
			continue
		}
		own := constraints{part}
		more := slices.Concat(all[[]any](own, "allOf")...)
		for _, ref := range all[string](own, "$ref") {
			more = append(more, m.resolve(ref))
		}
		for _, branches := range slices.Concat(all[[]any](own, "anyOf"), all[[]any](own, "oneOf")) {
			if len(branches) > 0 {
				more = append(more, pick(m.random, branches))
			}
		}
		if part["if"] != nil {
			more = append(more, pick(m.random, [][]any{{part["if"], part["then"]}, {part["else"]}})...)
		}
		c = slices.Concat(c, own, m.gather(more, depth+1))
	}
	return c
}

func (m *maker) resolve(ref string) any {
	pointer, _ := url.PathUnescape(strings.TrimPrefix(ref, "#"))
	at := m.root
	for _, step := range strings.Split(pointer, "/")[1:] {
		switch parent := at.(type) {
		case map[string]any:
			at = parent[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(parent) {
				at = parent[i]
			}
		}
	}
	return at
}

func (m *maker) wants(depth int) bool {
	return depth < fullDepth && m.made < fullValues && m.random.Float64() < m.fullness
}

func (m *maker) value(schemas []any, depth int) any {
	if depth > maxDepth || m.made > maxValues {
		return nil
	}
	c := m.gather(schemas, 0)
	if constants := all[any](c, "const"); len(constants) > 0 {
		return constants[0]
	}
	if enums := all[[]any](c, "enum"); len(enums) > 0 && len(enums[0]) > 0 {
		return pick(m.random, enums[0])
	}
	switch m.chooseType(c, depth) {
	case "object":
		return m.object(c, depth)
	case "array":
		return m.array(c, depth)
	case "integer":
		return m.number(c, 1)
	case "number":
		return m.number(c, 0.5)
	case "boolean":
		return m.random.IntN(2) == 0
	case "string":
		return m.text(c)
	default:
		return nil
	}
}

func (m *maker) chooseType(c constraints, depth int) any {
	types := []any{"string", "integer", "number", "boolean", "object", "array", "null"}
	stated := all[any](c, "type")
	for _, one := range stated {
		allowed, isList := one.([]any)
		if !isList {
			allowed = []any{one}
		}
		types = slices.DeleteFunc(types, func(t any) bool {
			return !slices.Contains(allowed, t) && (t != "integer" || !slices.Contains(allowed, "number"))
		})
	}
	switch {
	case len(stated) == 0 && len(all[any](c, "properties"))+len(all[any](c, "required")) > 0:
		return "object"
	case len(stated) == 0 && len(all[any](c, "items")) > 0:
		return "array"
	case len(stated) == 0:
		return "string"
	case len(types) == 0, slices.Contains(types, "null") && (len(types) == 1 || !m.wants(depth-1)):
		return "null"
	default:
		return pick(m.random, slices.DeleteFunc(types, func(t any) bool { return t == "null" }))
	}
}

func (m *maker) object(c constraints, depth int) map[string]any {
	required := slices.Concat(all[[]any](c, "required")...)
	least, most := int(min(c.lower(0, "minProperties"), maxValues)), c.upper("maxProperties")
	members := map[string]any{}
	add := func(name string) {
		if _, has := members[name]; !has {
			members[name] = m.value(c.ofMember(name), depth+1)
		}
	}
	for _, name := range required {
		if name, ok := name.(string); ok {
			add(name)
		}
	}
	for _, properties := range all[map[string]any](c, "properties") {
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			if properties[name] != false && float64(len(members)) < most && (len(members) < least || m.wants(depth)) {
				add(name)
			}
		}
	}
	names := m.gather(all[any](c, "propertyNames"), 0)
	for _, patterns := range all[map[string]any](c, "patternProperties") {
		for _, pattern := range slices.Sorted(maps.Keys(patterns)) {
			names = append(names, map[string]any{"pattern": pattern})
		}
	}
	for range least - len(members) {
		add(m.text(names))
	}
	return members
}

// ofMember lists the subschemas that apply to an object's member.
func (c constraints) ofMember(name string) (schemas []any) {
	for _, part := range c {
		before := len(schemas)
		if properties, _ := part["properties"].(map[string]any); properties[name] != nil {
			schemas = append(schemas, properties[name])
		}
		patterns, _ := part["patternProperties"].(map[string]any)
		for _, pattern := range slices.Sorted(maps.Keys(patterns)) {
			if matched, _ := regexp.MatchString(pattern, name); matched {
				schemas = append(schemas, patterns[pattern])
			}
		}
		if len(schemas) == before {
			schemas = append(schemas, part["additionalProperties"])
		}
	}
	return schemas
}

func (m *maker) array(c constraints, depth int) []any {
	length := c.lower(0, "minItems", "minContains")
	contains := all[any](c, "contains")
	if len(contains) > 0 || m.wants(depth) {
		length = max(length, 1)
	}
	tuples := slices.Concat(all[[]any](c, "prefixItems"), all[[]any](c, "items"))
	items := make([]any, int(min(length, c.upper("maxItems"), maxValues)))
	for i := range items {
		schemas := slices.Concat(all[any](c, "items"), all[any](c, "additionalItems"))
		for _, tuple := range tuples {
			if i < len(tuple) {
				schemas = []any{tuple[i]}
			}
		}
		items[i] = m.value(append(schemas, contains...), depth+1)
	}
	return items
}

// number prefers a small positive multiple of step.
func (m *maker) number(c constraints, step float64) json.Number {
	low := c.lower(math.Inf(-1), "minimum", "exclusiveMinimum")
	high := c.upper("maximum", "exclusiveMaximum")
	if steps := c.numbers([]string{"multipleOf"}); len(steps) > 0 {
		step = steps[0]
	} else if step < 1 && high > low && high-low <= 1 {
		step = (high - low) / 4
	}
	const spread = 100
	first, last := math.Ceil(low/step), math.Floor(high/step)
	if last >= 1 {
		first = max(first, 1)
	} else {
		first = max(first, last-spread)
	}
	n := (first + math.Floor(m.random.Float64()*(min(last-first, spread)+1))) * step
	// Fifteen digits hide the error of multiplying by a step such as 0.01.
	return json.Number(strconv.FormatFloat(n, 'g', 15, 64))
}
