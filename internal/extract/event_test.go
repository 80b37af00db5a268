package extract

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"winnow/internal/llm"
	"winnow/internal/parse"
	"winnow/internal/task"
	"winnow/internal/task/schema"
)

// calling is a reply that calls tools, each given as "name arguments".
func calling(calls ...string) (e reaction) {
	for _, c := range calls {
		name, arguments, _ := strings.Cut(c, " ")
		e.response.Calls = append(e.response.Calls, llm.FunctionCall{Name: name, Arguments: arguments})
	}
	return e
}

func gives(result Result, output string) reaction { return reaction{result: result, output: output} }

const (
	findX  = `find {"sku":"X"}`
	findY  = `find {"sku":"Y"}`
	orderX = `order {"sku":"X"}`
	payX   = `pay {"sku":"X"}`
)

var (
	found     = gives(Good, "in stock")
	objection = gives(Objected, EncodeObjections([]parse.Problem{{Kind: "rule", Path: "brand", Message: "no such brand"}}))
	embedding = reaction{response: llm.Response{Reply: "[1,0]", IsVector: true}}
)

// newRigWithTools returns a rig with a safe tool, an unsafe one, one that needs approval, and whatever change adds.
func newRigWithTools(t *testing.T, change func(*task.Definition)) *rig {
	t.Helper()
	def := laptops()
	change(&def)
	r := newRig(mustCompile(t, def))
	parameters, err := schema.Compile([]byte(`{"type":"object","properties":{"sku":{"type":"string"}},"required":["sku"]}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	r.Policy.Tools = map[string]task.Tool{
		"find":  {Parameters: parameters, Safe: true, Backoff: task.Backoff{Tries: 2, Initial: time.Second, Max: time.Minute}},
		"order": {Parameters: parameters, Backoff: task.Backoff{Tries: 2, Initial: time.Second, Max: time.Minute}},
		"pay":   {Parameters: parameters, Approval: true},
	}
	return r
}

func withTools(d *task.Definition) {
	d.Tools, d.AskPerson = []task.ToolDefinition{{Name: "find"}, {Name: "order"}, {Name: "pay"}}, true
}
func verified(d *task.Definition) { d.Verify = true }
func reviewed(d *task.Definition) { d.Review = []task.Rule{{Check: "record.weight_kg > 1"}} }
func unchanged(*task.Definition)  {}

func unavailable(name string) setting {
	return func(r *rig) { r.now.Unavailable = map[string]bool{name: true} }
}

func cached(c task.Cache) setting { return func(r *rig) { r.Policy.Cache = &c } }

func semantic(reuse bool) setting {
	return cached(task.Cache{Semantic: &task.Semantic{Model: task.Model{Name: "e"}, Reuse: reuse}})
}

func neighbour(text string) reaction { return gives(Hit, record).withReply(text) }

func foundBefore(r *rig) {
	r.past.EarlierCalls, r.past.EarlierEvents = 2, []Event{{Kind: ToolEvent, Attempt: 9, Name: "find", Input: `{"sku":"X"}`, Result: Good}}
}

func TestStepsBeyondTheModels(t *testing.T) {
	t.Parallel()
	miss := gives(Miss, "")
	for name, c := range map[string]struct {
		change    func(*task.Definition)
		settings  []setting
		reactions []reaction
		want      string
		// told is in the last request.
		told string
	}{
		"several calls":      {withTools, nil, []reaction{calling(findX, findY), found, found, good}, "first a, tool find, tool find, tool a, succeeded", ""},
		"bad arguments":      {withTools, nil, []reaction{calling(`find {"sku":[]}`)}, "first a, tool a", "sku: expected a string"},
		"no JSON":            {withTools, nil, []reaction{calling(`find sku`)}, "first a, tool a", "Your arguments were: sku"},
		"repaired":           {withTools, nil, []reaction{calling(`find {'sku': 'X',}`), found}, "first a, tool find, tool a", `{\"sku\":\"X\"}`},
		"unknown tool":       {withTools, nil, []reaction{calling("search {}")}, "first a, tool a", "the tools are find, order, pay, ask_person"},
		"early answer":       {withTools, nil, []reaction{calling(findX, "answer "+record), found}, "first a, tool find, tool a", "give it alone"},
		"own error":          {withTools, nil, []reaction{calling(findX), gives(Objected, "no such sku")}, "first a, tool find, tool a", "Error: no such sku"},
		"fetched once":       {withTools, nil, []reaction{calling(findX), found, calling(findX)}, "first a, tool find, tool a, tool a", ""},
		"once in all rounds": {withTools, []setting{foundBefore}, []reaction{calling(findX)}, "first a, tool a", ""},
		"fallback is shown the results": {withTools, []setting{retries(0)}, []reaction{calling(findX), found, wrongType(1)},
			"first a, tool find, tool a, fallback b", "in stock"},
		"calls use no re-ask": {withTools, nil, []reaction{wrongType(1), calling(findX), found, good}, "first a, reask a, tool find, tool a, succeeded", ""},

		"safe is retried": {withTools, nil, []reaction{calling(findX), gives(Failed, "503"), gives(Failed, "504")},
			"first a, tool find, wait 1s, tool find, tool a", "Error: 504"},
		"unsafe is not":      {withTools, nil, []reaction{calling(orderX), gives(Failed, "503")}, "first a, tool order, tool a", "Error: 503"},
		"unless never sent":  {withTools, nil, []reaction{calling(orderX), gives(Unsent, "")}, "first a, tool order, wait 1s", ""},
		"tool is down":       {withTools, []setting{unavailable("find")}, []reaction{calling(findX)}, "first a, wait blocking", ""},
		"safe is lost":       {withTools, nil, []reaction{calling(findX), gives(Lost, "")}, "first a, tool find, tool find", ""},
		"unsafe is lost":     {withTools, nil, []reaction{calling(orderX), gives(Lost, ""), gives(Approved, "")}, "first a, tool order, await interruption, tool order", ""},
		"a person has found": {withTools, nil, []reaction{calling(orderX), gives(Lost, ""), gives(Replied, "no. 7")}, "first a, tool order, await interruption, tool a", "no. 7"},
		"failed, and asked for again": {withTools, nil, []reaction{calling(orderX), gives(Failed, "504"), calling(orderX), gives(Approved, "")},
			"first a, tool order, tool a, await interruption, tool order", ""},
		"too large, and asked for again": {withTools, nil, []reaction{calling(orderX), gives(Objected, ResultTooLarge), calling(orderX)},
			"first a, tool order, tool a, await interruption", ""},
		"turned away, and asked for again": {withTools, nil, []reaction{calling(orderX), gives(Objected, "HTTP 409"), calling(orderX)},
			"first a, tool order, tool a, tool order", ""},
		"lost, and asked for again": {withTools, nil, []reaction{calling(orderX), gives(Lost, ""), gives(Denied, ""), calling(orderX)},
			"first a, tool order, await interruption, tool a, await interruption", ""},

		"approved": {withTools, nil, []reaction{calling(payX), gives(Approved, "")}, "first a, await approval, tool pay", ""},
		"edited":   {withTools, nil, []reaction{calling(payX), gives(Edited, `{"sku":"Z"}`), found}, "first a, await approval, tool pay, tool a", "changed the arguments"},
		"refused":  {withTools, nil, []reaction{calling(payX), gives(Denied, "too dear")}, "first a, await approval, tool a", "too dear"},
		"question": {withTools, nil, []reaction{calling(`ask_person {"question":"Kilos?"}`), gives(Replied, "yes")}, "first a, await question, tool a", "answers: yes"},

		"finishes at the limit": {withTools, []setting{limits(task.Limits{Tools: task.ToolLimits{All: 1}})}, []reaction{calling(findX, findY), found, good},
			"first a, tool find, tool a must answer, succeeded", ""},
		"goes on past it": {withTools, []setting{limits(task.Limits{Tools: task.ToolLimits{Each: map[string]int{"find": 1}}})},
			[]reaction{calling(findX), found, calling(findY), calling(orderX)}, "first a, tool find, tool a, tool a must answer, rejected limit", ""},
		"lifetime tools": {withTools, []setting{foundBefore, limits(task.Limits{LifetimeTools: task.ToolLimits{All: 1}})}, []reaction{calling(findY)}, "first a, tool a must answer", "limit"},
		"lifetime calls": {withTools, []setting{foundBefore, limits(task.Limits{LifetimeCalls: 3})}, []reaction{calling(orderX)}, "first a, rejected limit", ""},

		"passes":          {verified, nil, []reaction{good, gives(Good, "")}, "first a, verify, succeeded", ""},
		"objects":         {verified, nil, []reaction{good, objection}, "first a, verify, reask a", "brand: no such brand"},
		"always objects":  {verified, []setting{retries(0), models("a")}, []reaction{good, objection}, "first a, verify, rejected invalid_output", ""},
		"checker fails":   {verified, nil, []reaction{good, gives(Failed, ""), gives(Lost, ""), gives(Good, "")}, "first a, verify, wait 250ms, verify, wait 250ms, verify, succeeded", ""},
		"checker is down": {verified, []setting{unavailable(Checker)}, []reaction{good}, "first a, wait blocking", ""},

		"needs no review":   {reviewed, nil, []reaction{says(`{"brand":"Acme","weight_kg":0.5}`)}, "first a, succeeded", ""},
		"review approved":   {reviewed, nil, []reaction{good, gives(Approved, "")}, "first a, await review, succeeded", ""},
		"review refused":    {reviewed, nil, []reaction{good, gives(Denied, "")}, "first a, await review, rejected refused", ""},
		"sent back, freely": {reviewed, []setting{retries(0)}, []reaction{good, gives(Replied, "it is 0.6")}, "first a, await review, reask a", "it is 0.6"},

		"hit":                   {unchanged, []setting{cached(task.Cache{})}, []reaction{gives(Hit, record)}, "look up, succeeded cached", ""},
		"hit breaks a rule":     {unchanged, []setting{cached(task.Cache{})}, []reaction{gives(Hit, weightless.response.Reply)}, "look up, first a", ""},
		"hit is verified":       {verified, []setting{cached(task.Cache{})}, []reaction{gives(Hit, record), objection}, "look up, verify, first a", "brand: no such brand"},
		"hit is sent back":      {reviewed, []setting{cached(task.Cache{})}, []reaction{gives(Hit, record), gives(Replied, "it is 0.6")}, "look up, await review, first a", "it is 0.6"},
		"replays reuse nothing": {unchanged, []setting{semantic(true), foundBefore}, []reaction{miss, embedding, neighbour(listing + "!")}, "look up, embed e, look up similar, first a", ""},
		"no scope":              {unchanged, []setting{cached(task.Cache{Scope: "tenant"})}, nil, "first a", ""},
		"example":               {unchanged, []setting{semantic(false)}, []reaction{miss, embedding, neighbour(listing + "!")}, "look up, embed e, look up similar, first a", "An example first"},
		"reused":                {unchanged, []setting{semantic(true)}, []reaction{miss, embedding, neighbour(listing + "!")}, "look up, embed e, look up similar, succeeded cached", ""},
		"other numbers":         {unchanged, []setting{semantic(true)}, []reaction{miss, embedding, neighbour(listing + " 2")}, "look up, embed e, look up similar, first a", ""},
		"no embedding":          {unchanged, []setting{semantic(true)}, []reaction{miss, outage}, "look up, embed e, first a", ""},
	} {
		r := newRigWithTools(t, c.change).with(c.settings...)
		if got := r.play(c.reactions...); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, c.want)
		} else if c.told != "" {
			request, _ := json.Marshal(r.next().(CallModel).Request(llm.Dialect{Mode: llm.Text}).Messages)
			if !strings.Contains(string(request), c.told) {
				t.Errorf("%s: the model is not told %q in %s", name, c.told, request)
			}
		}
	}
}

func TestTheLatestBadReplyKeepsItsPlaceAmongToolCalls(t *testing.T) {
	t.Parallel()
	r := newRigWithTools(t, withTools).with(retries(3))
	r.play(wrongType(1), calling(findX), found, wrongType(2), calling(findY), found)
	var turns []string
	for _, m := range r.next().(CallModel).Tail {
		turns = append(turns, fmt.Sprintf("%s %s%.9s", m.Role, m.CallID, m.Content))
	}
	const want = `assistant |tool call00000in stock|assistant {"brand":|user You have |assistant |tool call00001in stock`
	if got := strings.Join(turns, "|"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestARecordIsReusableOnlyIfItsValuesAreInTheDocument(t *testing.T) {
	t.Parallel()
	const similar = "Acme bills 10 for 20 bolts"
	for text, want := range map[string]bool{
		"ACME  bills 10 for 20 bolts.":  true,
		"Acme bills 20 for 10 bolts":    false,
		"Acme bills -10 for 20 bolts":   false,
		"Acme bills 10 for 20 bolts, 3": false,
		"Zenith bills 10 for 20 bolts":  false,
	} {
		if got := Reusable(text, similar, json.RawMessage(`{"seller":"Acme","total":10,"note":null}`)); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
	if Reusable(similar, similar, json.RawMessage(`{"note":null}`)) {
		t.Error("a record with no value counts as reusable")
	}
}
