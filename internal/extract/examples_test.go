package extract

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"winnow/internal/llm"
	"winnow/internal/task"
)

// rigWithExamples has a job that got three examples of about 100 tokens each.
func rigWithExamples(t *testing.T, def task.Definition) *rig {
	t.Helper()
	def.Nearest = 3
	r := newRig(mustCompile(t, def))
	if _, ok := r.next().(LookUpExamples); !ok {
		t.Fatalf("the first step is %T", r.next())
	}
	r.doc.Examples = &task.Selection{}
	for n := range def.Nearest {
		message := fmt.Sprint("Example ", n, strings.Repeat(" word", 70))
		r.doc.Examples.Examples = append(r.doc.Examples.Examples, task.RenderedExample{Message: message, Record: json.RawMessage(record)})
	}
	return r
}

// wantExamples checks the numbers of the examples in the next call, and returns it.
func (r *rig) wantExamples(t *testing.T, want string) CallModel {
	t.Helper()
	call, ok := r.next().(CallModel)
	if !ok {
		t.Fatalf("the next step is %s", r.describe(r.next()))
	}
	var got string
	for _, m := range call.Request(llm.Dialect{Mode: llm.Text}).Messages {
		if rest, ok := strings.CutPrefix(m.Content, "Example "); ok {
			got += rest[:1]
		}
	}
	if keys, _ := SplitStoredTail(call.StoredTail()); got != want || len(keys) != len(want) {
		t.Errorf("%s shows the examples %q and stores %d, want %q", r.describe(call), got, len(keys), want)
	}
	return call
}

func TestExamplesAreTurnsBetweenThePreambleAndTheDocument(t *testing.T) {
	r := rigWithExamples(t, laptops())
	call := r.wantExamples(t, "012")
	request := call.Request(llm.Dialect{Mode: llm.JSONSchema})
	if m := request.Messages; len(m) != 8 || m[2].Role != llm.Assistant || m[2].Content != `{"record": `+record+`}` || m[request.ImagesAt].Content != listing {
		t.Errorf("the messages are %v, with images at %d", m, request.ImagesAt)
	}
	if n := len(call.Preamble(llm.JSONSchema)); n != 1 {
		t.Errorf("the preamble has %d messages", n)
	}
	if n := len(call.HealthCheck(false).Request(llm.Dialect{Mode: llm.Text}).Messages); n != 2 {
		t.Errorf("a health check has %d messages", n)
	}
	r.doc.Examples.Examples[0].Message += strings.Repeat("x", task.MaxSelectionBytes-2000)
	if bound, size := WorstCase(r.Task, listing)[0].Input, r.wantExamples(t, "012").Request(request.Dialect).MaxInput(); size > bound {
		t.Errorf("the request may have %d tokens, and the worst case is %d", size, bound)
	}
}

func TestASimplerSchemaGetsNoExamples(t *testing.T) {
	def := laptops()
	def.SimpleSchema = brandSchema
	r := rigWithExamples(t, def)
	r.Policy.MaxRetries = 0
	r.play(chatter)
	r.wantExamples(t, "")
}

func TestEachPartAndEachReaderGetsTheExamples(t *testing.T) {
	def := laptops()
	def.Split = task.Split{PartTokens: 200}
	r := rigWithExamples(t, def)
	r.doc.Text = strings.Repeat(listing+"\n", 20)
	r.Policy.Readers = &task.Readers{Models: []task.Model{model("c")}}
	for range 2 * r.Version.Divide(r.doc).PartCount() {
		r.begin(r.wantExamples(t, "012"))
	}
}

func TestExamplesNeverCostADocumentItsPlaceInTheContext(t *testing.T) {
	plain := newRig(mustCompile(t, laptops()))
	r := rigWithExamples(t, laptops())
	seen := map[int]bool{}
	for size := 100; size < 2000; size += 7 {
		plain.Policy.Models[0].ContextTokens, r.Policy.Models[0].ContextTokens = size, size
		without, with := plain.next().(CallModel), r.next().(CallModel)
		if with.Model != without.Model || with.Model == "a" && (with.InputTokens()+with.Cap > size || 2*with.Cap < without.Cap) {
			t.Fatalf("in %d tokens: %s, and without examples %s", size, r.describe(with), r.describe(without))
		}
		n := len(with.examples.All())
		r.wantExamples(t, "012"[3-n:])
		seen[n] = true
	}
	if len(seen) != 4 {
		t.Errorf("the numbers of examples were %v", seen)
	}
}

func TestARefusedRequestIsSentOnceMoreWithoutExamples(t *testing.T) {
	for reason, refused := range map[string]reaction{"too_long": overflow, "refused": filtered} {
		r := rigWithExamples(t, laptops())
		r.Policy.Models = r.Policy.Models[:1]
		r.play(refused)
		r.wantExamples(t, "")
		if got := r.play(refused); got != "first a, rejected "+reason {
			t.Errorf("got %s", got)
		}
	}
}

func TestARefusedPatchIsNotBlamedOnExamples(t *testing.T) {
	r := rigWithExamples(t, laptops())
	r.Policy.Models = r.Policy.Models[:1]
	r.play(weightless)
	r.wantExamples(t, "")
	if got := r.play(filtered); !strings.HasSuffix(got, "rejected refused") {
		t.Errorf("got %s", got)
	}
}
