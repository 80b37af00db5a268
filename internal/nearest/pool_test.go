package nearest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"winnow/internal/task"
)

func newTask(t testing.TB, nearest int, change func(*task.Definition)) task.Task {
	t.Helper()
	def := task.Definition{Schema: `{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}`, Nearest: nearest}
	if change != nil {
		change(&def)
	}
	v, err := task.Compile(def)
	if err != nil {
		t.Fatal(err)
	}
	return task.Task{Version: v}
}

func example(n int, text string) Example {
	return Example{Origin: fmt.Sprint(n), Recency: int64(n), Text: text, Record: fmt.Appendf(nil, `{"n":%d}`, n)}
}

func poolOf(t testing.TB, of task.Task, examples ...Example) *Pool {
	t.Helper()
	p := NewPool(of)
	for _, e := range examples {
		if err := p.Add(e); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

func wantChosen(t *testing.T, p *Pool, doc task.Document, want string) {
	t.Helper()
	if got := strings.Join(p.Choose(p.version, doc).Origins(), " "); got != want {
		t.Errorf("%q %s was shown %q, want %q", doc.Text, doc.Meta, got, want)
	}
}

func TestTheNearestIsFound(t *testing.T) {
	var examples []Example
	for n, text := range []string{
		"Running shoes for men, black", "Green tea, 20 bags", "不锈钢保温杯五百毫升", "纯棉男士短袖衬衫", "Part XK-4471 bracket",
		"Part ZT9000 bracket", "Shampoo 12 oz", "Кофе молотый арабика", "Nothing like the others",
	} {
		examples = append(examples, example(n, text))
	}
	p := poolOf(t, newTask(t, 1, nil), examples...)
	for text, want := range map[string]string{
		"BLACK SHOE": "0", "ＴＥＡ": "1", "儿童保温杯": "2", "女士长袖衬衫": "3", "xk4471": "4", "bracket ZT9010": "5", "12oz": "6", "КОФЕ в зёрнах": "7",
		"?": "8",
	} {
		wantChosen(t, p, task.Document{Text: text}, want)
	}
}

func TestTheNearestComesLastAndOthersFillUp(t *testing.T) {
	p := poolOf(t, newTask(t, 3, nil), example(1, "red wool hat"), example(2, "red car"), example(3, "tea"), example(4, "coffee"))
	wantChosen(t, p, task.Document{Text: "red wool scarf"}, "4 2 1")
}

func TestWhatThePromptShowsOfTheMetaCounts(t *testing.T) {
	of := newTask(t, 1, func(d *task.Definition) { d.Prompt = "{{.Meta.kind}}: {{.Document}}" })
	tea, soap := example(1, "Acme one"), example(2, "Acme two")
	tea.Meta, soap.Meta = json.RawMessage(`{"kind":"tea","hidden":"x"}`), json.RawMessage(`{"kind":"soap","hidden":"secret words"}`)
	wantChosen(t, poolOf(t, of, tea, soap), task.Document{Text: "Acme", Meta: json.RawMessage(`{"kind":"tea","hidden":"secret words"}`)}, "1")
}

func TestADocumentIsNeverItsOwnExample(t *testing.T) {
	revised := example(2, "Red hat, size 9")
	revised.ID = "hat"
	p := poolOf(t, newTask(t, 3, nil), example(1, "RED  hat,\nsize\u00a08"), revised, example(3, "Blue hat"))
	wantChosen(t, p, task.Document{ID: "hat", Text: "Red hat,size 8 "}, "3")
}

func TestOfTwoRecordsForOneTextTheLaterIsShown(t *testing.T) {
	p := poolOf(t, newTask(t, 3, nil), example(2, "redhat"), example(1, "Red hat"))
	wantChosen(t, p, task.Document{Text: "red hat shop"}, "2")
}

func TestExamplesKeepToTheirScope(t *testing.T) {
	of := newTask(t, 5, nil)
	of.Policy.Cache = &task.Cache{Scope: "tenant"}
	scoped := func(n int, job int64, meta string) Example {
		e := example(n, fmt.Sprint("text ", n))
		e.Job, e.Meta = job, json.RawMessage(meta)
		return e
	}
	p := poolOf(t, of, scoped(1, 0, ""), scoped(2, 0, `{"tenant":"a"}`), scoped(3, 30, `{"tenant":"\u0061"}`), scoped(4, 40, `{"tenant":"b"}`))
	for _, e := range []Example{scoped(5, 50, ""), scoped(6, 60, `{"tenant":" "}`), scoped(7, 0, `{"tenant":null}`)} {
		if p.Add(e) == nil {
			t.Errorf("took the example %s, which has no scope", e.Origin)
		}
	}
	for meta, want := range map[string]string{`{"tenant":"a"}`: "1 2 3", `{"tenant":"b"}`: "1 4", `{"tenant":"c"}`: "1", `{"tenant":""}`: "1", "": "1"} {
		wantChosen(t, p, task.Document{Text: "text", Meta: json.RawMessage(meta)}, want)
	}
}

func TestExamplesAreBoundedAndChecked(t *testing.T) {
	of := newTask(t, 3, nil)
	long := strings.Repeat("x", task.MaxSelectionBytes*2/3)
	p := poolOf(t, of, example(1, "a b c "+long), example(2, "a b "+long), example(3, "a"))
	wantChosen(t, p, task.Document{Text: "a b c"}, "3 1")

	invalid := example(4, "a")
	invalid.Record = json.RawMessage(`{"n":"4"}`)
	for _, e := range []Example{invalid, example(5, long+long), example(6, " ")} {
		if p.Add(e) == nil {
			t.Errorf("took the example %s", e.Origin)
		}
	}
	stricter := newTask(t, 3, func(d *task.Definition) { d.Rules = []task.Rule{{Check: "record.n > 2"}} })
	if got := p.Choose(stricter.Version, task.Document{Text: "a b c"}).Origins(); !slices.Equal(got, []string{"3"}) {
		t.Errorf("a stricter version was shown %v", got)
	}
}

func randomText(random *rand.Rand, words, vocabulary int) string {
	var text strings.Builder
	for range words {
		fmt.Fprintf(&text, "%d ", random.IntN(1+random.IntN(vocabulary)))
	}
	return text.String()
}

func TestTheChoiceDoesNotDependOnHowThePoolWasFilled(t *testing.T) {
	random, of := rand.New(rand.NewPCG(1, 2)), newTask(t, 5, nil)
	examples, removed := make([]Example, 400), map[int64]bool{}
	for n := range examples {
		examples[n] = example(n, randomText(random, 1+random.IntN(8), 50))
		examples[n].Job = int64(n + 1)
		removed[examples[n].Job] = n >= 200
	}
	direct := poolOf(t, of, examples[:300]...)
	readded := slices.Clone(examples[200:300])
	random.Shuffle(len(examples), func(i, j int) { examples[i], examples[j] = examples[j], examples[i] })
	changed := poolOf(t, of, examples...)
	changed.Remove(removed)
	for _, e := range readded {
		if err := changed.Add(e); err != nil {
			t.Fatal(err)
		}
	}
	for range 100 {
		doc := task.Document{Text: randomText(random, 6, 50)}
		wantChosen(t, changed, doc, strings.Join(direct.Choose(of.Version, doc).Origins(), " "))
	}
}
