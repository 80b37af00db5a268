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
	// Past these bounds a generator adds nothing optional.
	optionalDepth, optionalValues = 4, 200
	// Past these it gives up, which ends a schema that requires itself.
	maxDepth, maxValues = 40, 20_000
)

// generator guesses at a value that fits a schema. It knows the common keywords and
// leaves the rest to chance, so its values must still be validated.
type generator struct {
	root   any
	random *rand.Rand
	// optionalChance is the chance that an optional part is made.
	optionalChance float64
	made           int
}

// constraints are subschemas that all apply to one value.
type constraints []map[string]any

// valuesOf returns a keyword's value in each subschema that has it with the type T.
func valuesOf[T any](c constraints, keyword string) (values []T) {
	for _, part := range c {
		if value, ok := part[keyword].(T); ok {
			values = append(values, value)
		}
	}
	return values
}

// lower is the tightest lower bound under some keywords, or none. upper is its opposite.
func (c constraints) lower(none float64, keywords ...string) float64 {
	return slices.Max(append(c.numbers(keywords), none))
}

func (c constraints) upper(keywords ...string) float64 {
	return slices.Min(append(c.numbers(keywords), math.Inf(1)))
}

func (c constraints) numbers(keywords []string) (numbers []float64) {
	for _, keyword := range keywords {
		for _, n := range valuesOf[json.Number](c, keyword) {
			if f, err := n.Float64(); err == nil {
				numbers = append(numbers, f)
			}
		}
	}
	return numbers
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// gather follows references and allOf, and takes one branch of each choice.
func (g *generator) gather(schemas []any, depth int) (c constraints) {
	for _, s := range schemas {
		part, ok := s.(map[string]any)
		if g.made++; !ok || depth > maxDepth || g.made > maxValues {
			continue
		}
		own := constraints{part}
		more := slices.Concat(valuesOf[[]any](own, "allOf")...)
		for _, ref := range valuesOf[string](own, "$ref") {
			more = append(more, g.resolve(ref))
		}
		for _, branches := range slices.Concat(valuesOf[[]any](own, "anyOf"), valuesOf[[]any](own, "oneOf")) {
			if len(branches) > 0 {
				more = append(more, pick(g.random, branches))
			}
		}
		if part["if"] != nil {
			more = append(more, pick(g.random, [][]any{{part["if"], part["then"]}, {part["else"]}})...)
		}
		c = slices.Concat(c, own, g.gather(more, depth+1))
	}
	return c
}

func (g *generator) resolve(ref string) any {
	pointer, _ := url.PathUnescape(strings.TrimPrefix(ref, "#"))
	at := g.root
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

func (g *generator) addsOptional(depth int) bool {
	return depth < optionalDepth && g.made < optionalValues && g.random.Float64() < g.optionalChance
}

func (g *generator) value(schemas []any, depth int) any {
	if depth > maxDepth || g.made > maxValues {
		return nil
	}
	c := g.gather(schemas, 0)
	if constants := valuesOf[any](c, "const"); len(constants) > 0 {
		return constants[0]
	}
	if enums := valuesOf[[]any](c, "enum"); len(enums) > 0 && len(enums[0]) > 0 {
		return pick(g.random, enums[0])
	}
	switch g.chooseType(c, depth) {
	case "object":
		return g.object(c, depth)
	case "array":
		return g.array(c, depth)
	case "integer":
		return g.number(c, 1)
	case "number":
		return g.number(c, 0.5)
	case "boolean":
		return g.random.IntN(2) == 0
	case "string":
		return g.text(c)
	default:
		return nil
	}
}

func (g *generator) chooseType(c constraints, depth int) any {
	types := []any{"string", "integer", "number", "boolean", "object", "array", "null"}
	stated := valuesOf[any](c, "type")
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
	case len(stated) == 0 && len(valuesOf[any](c, "properties"))+len(valuesOf[any](c, "required")) > 0:
		return "object"
	case len(stated) == 0 && len(valuesOf[any](c, "items")) > 0:
		return "array"
	case len(stated) == 0:
		return "string"
	case len(types) == 0, slices.Contains(types, "null") && (len(types) == 1 || !g.addsOptional(depth-1)):
		return "null"
	default:
		return pick(g.random, slices.DeleteFunc(types, func(t any) bool { return t == "null" }))
	}
}

func (g *generator) object(c constraints, depth int) map[string]any {
	required := slices.Concat(valuesOf[[]any](c, "required")...)
	least, most := int(min(c.lower(0, "minProperties"), maxValues)), c.upper("maxProperties")
	members := map[string]any{}
	add := func(name string) {
		if _, has := members[name]; !has {
			members[name] = g.value(c.forMember(name), depth+1)
		}
	}
	for _, name := range required {
		if name, ok := name.(string); ok {
			add(name)
		}
	}
	for _, properties := range valuesOf[map[string]any](c, "properties") {
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			if properties[name] != false && float64(len(members)) < most && (len(members) < least || g.addsOptional(depth)) {
				add(name)
			}
		}
	}
	names := g.gather(valuesOf[any](c, "propertyNames"), 0)
	for _, patterns := range valuesOf[map[string]any](c, "patternProperties") {
		for _, pattern := range slices.Sorted(maps.Keys(patterns)) {
			names = append(names, map[string]any{"pattern": pattern})
		}
	}
	for range least - len(members) {
		add(g.text(names))
	}
	return members
}

// forMember lists the subschemas that apply to an object's member.
func (c constraints) forMember(name string) (schemas []any) {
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

func (g *generator) array(c constraints, depth int) []any {
	length := c.lower(0, "minItems", "minContains")
	contains := valuesOf[any](c, "contains")
	if len(contains) > 0 || g.addsOptional(depth) {
		length = max(length, 1)
	}
	tuples := slices.Concat(valuesOf[[]any](c, "prefixItems"), valuesOf[[]any](c, "items"))
	items := make([]any, int(min(length, c.upper("maxItems"), maxValues)))
	for i := range items {
		schemas := slices.Concat(valuesOf[any](c, "items"), valuesOf[any](c, "additionalItems"))
		for _, tuple := range tuples {
			if i < len(tuple) {
				schemas = []any{tuple[i]}
			}
		}
		items[i] = g.value(append(schemas, contains...), depth+1)
	}
	return items
}

// number prefers a small positive multiple of step.
func (g *generator) number(c constraints, step float64) json.Number {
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
	n := (first + math.Floor(g.random.Float64()*(min(last-first, spread)+1))) * step
	// Fifteen digits hide the error of multiplying by a step such as 0.01.
	return json.Number(strconv.FormatFloat(n, 'g', 15, 64))
}
