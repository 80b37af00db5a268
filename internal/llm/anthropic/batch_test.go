package anthropic

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"winnow/internal/llm"
	"winnow/internal/llm/internal/batchtest"
	"winnow/internal/llm/internal/spectest"
)

func batchesOf(t *testing.T, path string, handler http.Handler) llm.BatchAPI {
	client := clientOf(t, endpoint(""), path, handler)
	return client.Provider.(*Provider).Batches(client.HTTP())
}

// batchBody takes counts as in `"processing":3`.
func batchBody(id, state, counts string, created time.Time) string {
	return fmt.Sprintf(`{"id":%q,"processing_status":%q,"request_counts":{%s},"created_at":%q,"results_url":"http://127.0.0.1:1/results"}`,
		id, state, counts, created.Format(time.RFC3339))
}

var runningBatch = batchBody("b", "in_progress", `"processing":1`, time.Now())

// callEverything makes each call of the API once, with a line for each kind of request.
func callEverything(t *testing.T, watch func(http.Handler) http.Handler, path string) {
	mux := http.NewServeMux()
	mux.Handle("/", answering(200, runningBatch))
	mux.Handle("GET /v1/messages/batches", answering(200, `{"data":[],"has_more":false}`))
	mux.Handle("GET /v1/messages/batches/b/results", answering(200, ""))
	api, ctx := batchesOf(t, path, watch(mux)), t.Context()

	var lines []string
	for i, c := range requestCases() {
		line, err := New(c.endpoint).Batches(nil).Line(fmt.Sprint("r", i), c.request)
		if err != nil || !bytes.Equal(member(line, "params"), encode(t, c.endpoint, c.request)) {
			t.Errorf("%s: the line is not the live request: %s, %v", c.name, line, err)
		}
		lines = append(lines, string(line))
	}
	b := batchtest.NewBatch(strings.Join(lines, "\n") + "\n")
	_, errUpload := api.Upload(ctx, b)
	created, errCreate := api.Create(ctx, b)
	_, errFind := api.Find(ctx, b, time.Now())
	_, errStatus := api.Status(ctx, created.ID)
	_, errResults := batchtest.Collect(api.Results(t.Context(), created))
	if err := errors.Join(errUpload, errCreate, errFind, errStatus, errResults, api.Cancel(ctx, created.ID), api.Delete(ctx, b, created)); err != nil {
		t.Error(err)
	}
}

func TestBatchCallsFitTheSpecification(t *testing.T) {
	spec := spectest.Load(t, "anthropic.openapi.json")
	callEverything(t, func(next http.Handler) http.Handler { return spec.Handler(t, next) }, "")
}

func TestBatchCallsTakeTheirSettingsFromTheEndpointAlone(t *testing.T) {
	const stray = "from-the-environment"
	for _, name := range []string{"API_KEY", "AUTH_TOKEN", "PROFILE", "WORKSPACE_ID"} {
		t.Setenv("ANTHROPIC_"+name, stray)
	}
	t.Setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:1")
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Stray: "+stray)
	var calls atomic.Int32
	callEverything(t, func(next http.Handler) http.Handler {
		return http.StripPrefix("/gateway", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			calls.Add(1)
			if h := r.Header; strings.Contains(fmt.Sprint(h), stray) || h.Get("X-Api-Key") != testKey ||
				h.Get("Anthropic-Version") != apiVersion || r.URL.Query().Get("team") != "a b" {
				t.Errorf("%s has %v", r.URL, h)
			}
			next.ServeHTTP(w, r)
		}))
	}, "/gateway/v1?team=a+b")
	if calls.Load() != 6 {
		t.Errorf("there were %d calls", calls.Load())
	}
}

func TestTheLargestBatchIsStreamed(t *testing.T) {
	var received, stated int64
	api := batchesOf(t, "", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received, _ = io.Copy(io.Discard, r.Body)
		stated = r.ContentLength
		answering(200, runningBatch)(w, r)
	}))
	lines := io.NewSectionReader(batchtest.Repeated(`"`+strings.Repeat("x", 4093)+"\"\n"), 0, api.Terms().MaxBytes)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := api.Create(t.Context(), llm.NewBatch{Lines: lines})
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || allocated > 10e6 || received != stated || received < lines.Size() || received > 256e6 {
		t.Errorf("sent %d of %d bytes and allocated %d: %v", received, stated, allocated, err)
	}
}

func TestAFailedCreateIsNotRepeatedAndSaysWhetherTheBatchMayExist(t *testing.T) {
	for name, c := range map[string]struct {
		answer   http.HandlerFunc
		class    llm.Class
		mayExist bool
		says     string
	}{
		"a full queue":   {answering(429, errorBody("rate_limit_error", "Too many requests in the queue")), llm.RateLimited, false, "queue"},
		"no credit":      {answering(400, errorBody("invalid_request_error", "Your credit balance is too low")), llm.NoQuota, false, "credit"},
		"a bad key":      {answering(401, errorBody("authentication_error", "invalid x-api-key")), llm.Auth, false, "x-api-key"},
		"no such API":    {answering(404, "Not Found"), llm.ModelMissing, false, "no batch API"},
		"a redirect":     {http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect).ServeHTTP, llm.ModelMissing, false, "redirects"},
		"a crash":        {answering(500, errorBody("api_error", "Internal")), llm.Transient, true, "Internal"},
		"a timeout":      {answering(408, ""), llm.Transient, true, "408"},
		"a conflict":     {answering(409, ""), llm.Transient, true, "409"},
		"no response":    {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, llm.Transient, true, "no response"},
		"half a body":    {answering(200, `{"id":"b`), llm.Transient, true, ""},
		"no batch":       {answering(200, `{}`), llm.Transient, true, "not a message batch"},
		"a body of null": {answering(200, `null`), llm.Transient, true, "not a message batch"},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			_, err := batchesOf(t, "?key=secret", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				calls.Add(1)
				c.answer(w, r)
			})).Create(t.Context(), batchtest.NewBatch("{}\n"))
			f := batchtest.FailureOf(t, err)
			if calls.Load() != 1 || f.Class != c.class || f.MaybeBilled != c.mayExist || !strings.Contains(f.Message, c.says) || strings.Contains(err.Error(), "secret") {
				t.Errorf("got %#v after %d calls", f, calls.Load())
			}
		})
	}
}

func TestStates(t *testing.T) {
	created := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		state, counts string
		want          llm.BatchState
		finished      int
	}{
		{"in_progress", `"processing":5`, llm.BatchRunning, 0},
		{"a_new_state", `"processing":5`, llm.BatchRunning, 0},
		{"canceling", `"processing":5`, llm.BatchCancelling, 0},
		{"ended", `"succeeded":3,"errored":2`, llm.BatchCompleted, 5},
		{"ended", `"succeeded":3,"canceled":2`, llm.BatchCancelled, 3},
		{"ended", `"errored":1,"expired":4`, llm.BatchExpired, 1},
	} {
		got, err := batchesOf(t, "", answering(200, batchBody("b", c.state, c.counts, created))).Status(t.Context(), "b")
		if err != nil || got.State != c.want || got.Requests != 5 || got.Finished != c.finished || !got.Created.Equal(created) {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}

func TestWhatHasEndedOrIsGoneIsNoError(t *testing.T) {
	ctx := t.Context()
	for state, want := range map[string]string{"ended": "", "canceling": "", "in_progress": "Cannot cancel"} {
		mux := http.NewServeMux()
		mux.Handle("POST /", answering(400, errorBody("invalid_request_error", "Cannot cancel")))
		mux.Handle("GET /", answering(200, batchBody("b", state, "", time.Now())))
		wantError(t, batchesOf(t, "", mux).Cancel(ctx, "b"), want)
	}

	gone := batchesOf(t, "", answering(404, errorBody("not_found_error", "No such batch")))
	wantError(t, gone.Delete(ctx, llm.NewBatch{}, llm.BatchStatus{ID: "b"}), "")
	if _, err := gone.Status(ctx, "b"); batchtest.FailureOf(t, err).Status != 404 || err.Error() != "HTTP 404: No such batch" {
		t.Errorf("got %v", err)
	}
	down := batchesOf(t, "", answering(500, "down"))
	wantError(t, down.Delete(ctx, llm.NewBatch{}, llm.BatchStatus{}), "")
	wantError(t, down.Delete(ctx, llm.NewBatch{}, llm.BatchStatus{ID: "b"}), "down")
}

func TestFindGoesBySizeAndByTheProvidersClock(t *testing.T) {
	for _, ahead := range []time.Duration{0, 5 * time.Hour, -5 * time.Hour} {
		sent := time.Now().Add(-24 * time.Hour)
		listed := func(id string, size int, after time.Duration) string {
			return batchBody(id, "ended", fmt.Sprintf(`"succeeded":1,"expired":%d`, size-1), sent.Add(ahead+after))
		}
		pages := map[string][]string{ // by the id that they come after
			"":        {listed("later", 3, 12*time.Hour), listed("slow", 3, 30*time.Minute)},
			"slow":    {listed("larger", 4, time.Second), listed("ours", 3, -time.Second)},
			"ours":    {listed("earlier", 3, -6*time.Hour)},
			"earlier": nil,
		}
		api := batchesOf(t, "", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			page := pages[r.URL.Query().Get("after_id")]
			if page == nil {
				t.Error("the list is read past the time of the batch")
			}
			w.Header().Set("Date", time.Now().Add(ahead).UTC().Format(http.TimeFormat))
			answering(200, `{"data":[`+strings.Join(page, ",")+`],"has_more":true}`)(w, r)
		}))
		found, err := api.Find(t.Context(), llm.NewBatch{Requests: 3}, sent)
		if err != nil || len(found) != 2 || found[0].ID != "slow" || found[1].ID != "ours" {
			t.Errorf("with a clock %v ahead: found %+v, %v", ahead, found, err)
		}
	}
}

func TestFindNeverTakesABrokenListForAnEmptyOne(t *testing.T) {
	for _, body := range []string{
		`{}`, `null`, `<html>`, `{"data":[],"has_more":true}`, `{"data":[` + runningBatch + `],"has_more":true}`,
		`{"data":[{"id":"b","request_counts":{"processing":1}}]}`,
		`{"data":[` + batchBody("b", "in_progress", "", time.Now()) + `]}`,
		`{"data":[` + batchBody("b", "ended", `"succeeded":1`, time.Now().AddDate(-2, 0, 0)) + `]}`,
	} {
		if found, err := batchesOf(t, "", answering(200, body)).Find(t.Context(), llm.NewBatch{Requests: 1}, time.Now()); err == nil && found == nil {
			t.Errorf("%s passes for a list without our batch", body)
		}
	}
}

func resultLine(id, result string) string {
	return `{"custom_id":"` + id + `","result":` + result + "}\n"
}

var succeeded = `{"type":"succeeded","message":` + messageBody(`[{"type":"text","text":"x"}]`, "end_turn") + `}`

func TestResultsAreWhatLiveCallsWouldHaveGot(t *testing.T) {
	errored := func(kind, message string) string {
		return `{"type":"errored","error":` + errorBody(kind, message) + `}`
	}
	var body string
	cases := [][2]string{
		{succeeded, `end_turn "x" 10/5`},
		{`{"type":"succeeded","message":` + messageBody(`[{"type":"text","text":"`+strings.Repeat("y", 1<<20)+`"}]`, "max_tokens") + `}`, `length "yyyyyyyyyyyyyy" 10/5`},
		{`{"type":"canceled"}`, "not run"},
		{`{"type":"expired"}`, "not run"},
		{errored("invalid_request_error", "prompt is too long: 300000 tokens > 200000 maximum"), "context_overflow"},
		{errored("invalid_request_error", "Your credit balance is too low"), "quota"},
		{errored("invalid_request_error", "Schema is too complex for compilation."), "unsupported_parameter output"},
		{errored("invalid_request_error", "Could not process image"), "bad_request"},
		{errored("not_found_error", "model: claude"), "model_missing"},
		{errored("billing_error", "Pay"), "quota"},
		{errored("rate_limit_error", "Wait"), "rate_limited"},
		{errored("overloaded_error", "Overloaded"), "transient"},
		{errored("timeout_error", "Timed out"), "transient"},
		{`{"type":"errored","error":{"type":"invalid_request_error","message":"Bad"}}`, "bad_request"},
		{`{"type":"a_new_type"}`, "transient, maybe billed"},
	}
	for i, c := range cases {
		body += resultLine(fmt.Sprint(i), c[0]) + "\r\n"
	}
	results, err := batchtest.Collect(batchesOf(t, "", answering(200, strings.TrimSpace(body))).Results(t.Context(), llm.BatchStatus{ID: "b", Finished: len(cases) - 2}))
	if err != nil || len(results) != len(cases) {
		t.Fatalf("got %d results, %v", len(results), err)
	}
	for i, result := range results {
		got := "not run"
		if !result.NotRun {
			resp := decode(result.Response.Status, string(result.Response.Body))
			if got = describe(resp); resp.Failure != nil && resp.Failure.MaybeBilled {
				got += ", maybe billed"
			}
		}
		if got != cases[i][1] || result.ID != fmt.Sprint(i) {
			t.Errorf("%.100s: got %s for %s", cases[i][0], got, result.ID)
		}
	}
}

func TestResultsThatBreakOffAreAnError(t *testing.T) {
	first := resultLine("a", succeeded)
	for name, answer := range map[string]http.HandlerFunc{
		"within a line": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Transfer-Encoding", "identity") // the response ends when the connection does
			_, _ = io.WriteString(w, first+first[:40])
		},
		"with the connection": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "9999")
			_, _ = io.WriteString(w, first)
		},
	} {
		results, err := batchtest.Collect(batchesOf(t, "", answer).Results(t.Context(), llm.BatchStatus{ID: "b", Finished: 2}))
		if len(results) != 1 || batchtest.FailureOf(t, err).Class != llm.Transient {
			t.Errorf("%s: got %d results, %v", name, len(results), err)
		}
	}
}

func TestADamagedLineDoesNotHoldUpTheOtherResults(t *testing.T) {
	api := batchesOf(t, "", answering(200, `{"custom_id":"a","res`+"\n"+resultLine("b", succeeded)+`{"custom_id":"c","res`))
	for _, state := range []llm.BatchState{llm.BatchCompleted, llm.BatchCancelled} {
		results, err := batchtest.Collect(api.Results(t.Context(), llm.BatchStatus{ID: "b", State: state, Finished: 2}))
		if wantError(t, err, ""); len(results) != 1 {
			t.Errorf("%s: got %d results", state, len(results))
		}
	}
}

func TestResultsAreGivenAsTheyArrive(t *testing.T) {
	api := batchesOf(t, "", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, resultLine("a", succeeded))
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	for result, err := range api.Results(t.Context(), llm.BatchStatus{ID: "b", Finished: 2}) {
		if err != nil || result.ID != "a" {
			t.Errorf("got %+v, %v", result, err)
		}
		break
	}
}

func TestALineNamesTheBatchModel(t *testing.T) {
	e := endpoint("")
	e.BatchModel = "claude-batch"
	line, err := New(e).Batches(nil).Line("id-1", request(llm.Text))
	wantError(t, err, "")
	wantJSON(t, "the id", member(line, "custom_id"), `"id-1"`)
	wantJSON(t, "the model", member(member(line, "params"), "model"), `"claude-batch"`)
}
