package simulate

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"

	"winnow/internal/extract"
	"winnow/internal/jsonvalue"
	"winnow/internal/llm"
	"winnow/internal/task"
	"winnow/internal/task/schema"
)

const (
	// tries bounds the search for a record that a task accepts.
	tries = 300
	// sampleDocument shows at start whether grounded fields can be filled from ordinary text.
	sampleDocument = "Sample text of 2024-05-17 from Acme in London, which lists 1 or 2 or 16 parts, 250 or 1999 in all, at 0.5 and 12.5 each."
)

// knownTask holds the record that the stand-in gives for one of Winnow's tasks.
type knownTask struct {
	version *task.Version
	// schemas are those that the task's prompts may show.
	schemas []string
	// fields are the schema's top-level properties, of which a request for a patch shows some.
	fields  []string
	record  string
	replies [wrappings]reply
}

// newTask looks for a record that the task accepts. Failing that, it takes one that
// only fits the schema, and warning says why the task will reject it.
func newTask(version *task.Version, seed uint64) (t *knownTask, warning string, err error) {
	t = &knownTask{version: version, schemas: []string{version.Schema().Text()}}
	if simple, err := schema.Compile([]byte(version.SimpleSchema), nil); err == nil {
		t.schemas = append(t.schemas, simple.Text())
	}
	for _, field := range jsonvalue.Members(jsonvalue.Find(jsonvalue.Members([]byte(t.schemas[0])), "properties")) {
		t.fields = append(t.fields, string(jsonvalue.Quote(field.Name))+":"+string(field.Value))
	}

	var violation string
	for record := range candidates(version, rand.New(rand.NewPCG(seed, 1))) {
		if violations, _ := version.Schema().Validate(jsonvalue.Decode([]byte(record)), 1); len(violations) > 0 {
			violation = strings.TrimPrefix(violations[0].Path+": "+violations[0].Message, ": ")
			continue
		}
		problem := t.problemWith(record)
		if t.record == "" || problem == "" {
			t.record, warning = record, problem
		}
		if problem == "" {
			break
		}
	}
	if t.record == "" {
		return nil, "", fmt.Errorf("no record that fits the schema could be made up (%s); if the schema allows one, give it as an example of the task", violation)
	}
	for w := range wrappings {
		t.replies[w] = w.around(t.record)
	}
	if warning != "" {
		warning = "the made-up records fit the schema, but expect re-asks and rejects: " + warning
	}
	return t, warning, nil
}

// candidates yields the records of a task's examples, then made-up ones with
// ever fewer optional parts.
func candidates(version *task.Version, random *rand.Rand) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, example := range version.Examples {
			if !yield(encode(jsonvalue.Decode(example.Record))) {
				return
			}
		}
		root := jsonvalue.Decode([]byte(version.Schema().Text()))
		for try := range tries {
			g := generator{root: root, random: random, optionalChance: 1 - 1.5*float64(try)/tries}
			if !yield(encode(g.value([]any{root}, 0))) {
				return
			}
		}
	}
}

// problemWith judges a record as a worker would, and returns "" if it passes.
func (t *knownTask) problemWith(record string) string {
	judge := task.Task{Version: t.version, Policy: task.Policy{Models: []task.Model{{Name: Model}}}}
	reply := envelope.around(t.ground(record, sampleDocument))
	attempt := extract.Assess(judge, task.Document{Text: sampleDocument}, nil, extract.Attempt{Mode: llm.JSONSchema}, llm.Response{Reply: reply.text})
	return attempt.Error
}

func (t *knownTask) isShownIn(prompt string) bool { return containsAny(prompt, t.schemas) }

func (t *knownTask) isPartlyShownIn(prompt string) bool { return containsAny(prompt, t.fields) }

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// answer gives the whole record, even to a request for a patch.
func (t *knownTask) answer(messages []llm.Message, w wrapping) reply {
	if document, items := shownItems(messages); items != nil {
		return w.around(t.answerForItems(document, items))
	}
	if !t.version.GroundsAnything() || len(messages) == 0 {
		return t.replies[w]
	}
	// The document follows the system message and two messages for each example.
	document := messages[min(1+2*(len(t.version.Examples)+t.version.Nearest), len(messages)-1)].Content
	if !t.isShownIn(messages[0].Content) { // a patch has examples of its own
		document = messages[len(messages)-1].Content
	}
	return w.around(t.ground(t.record, document))
}
