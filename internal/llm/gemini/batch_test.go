package gemini

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"winnow/internal/llm"
	"winnow/internal/llm/internal/batchtest"
	"winnow/internal/llm/transport"
)

const (
	testKey  = "the-secret-key"
	noFile   = `403 {"error":{"code":403,"message":"You do not have permission to access the File t-1 or it may not exist.","status":"PERMISSION_DENIED"}}`
	notFound = `404 {"error":{"code":404,"message":"Requested entity was not found.","status":"NOT_FOUND"}}`

	getFile     = "GET /v1beta/files/t-1"
	deleteFile  = "DELETE /v1beta/files/t-1"
	startUpload = "POST /upload/v1beta/files"
	sendLines   = "POST /upload/v1beta/files?upload_id=7"
	createBatch = "POST /v1beta/models/m:batchGenerateContent"
	getBatch    = "GET /v1beta/batches/b"
	cancelBatch = "POST /v1beta/batches/b:cancel"
	download    = "GET /download/v1beta/files/out:download?alt=media"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// serve returns the batch API of a server on this machine.
func serve(t *testing.T, h http.Handler) llm.BatchAPI {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	e := llm.Endpoint{API: llm.Gemini, BaseURL: server.URL, Model: "m", APIKey: testKey}
	p := New(e)
	return p.Batches(transport.New(p, e, nil).HTTP())
}

// script is a server that expects exactly its steps, in order. Each is a request and then its response, such as `200 {}`.
type script struct {
	t     *testing.T
	steps []string
	// uploadHost is the host that it names for an upload, if not its own.
	uploadHost string

	mu   sync.Mutex
	seen []seenRequest
}

type seenRequest struct {
	method string
	url    *url.URL
	header http.Header
	body   string
}

func scripted(t *testing.T, steps ...string) (llm.BatchAPI, *script) {
	s := &script{t: t, steps: steps}
	t.Cleanup(func() {
		if len(s.steps) > 0 {
			t.Errorf("%s was never sent", s.steps[0])
		}
	})
	return serve(t, s), s
}

func (s *script) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	s.seen = append(s.seen, seenRequest{r.Method, r.URL, r.Header, string(body)})
	if got := r.Method + " " + r.URL.String(); len(s.steps) == 0 || got != s.steps[0] {
		s.t.Errorf("got %s, want the first of %q", got, s.steps)
		http.Error(w, "unexpected", http.StatusTeapot)
		return
	}
	if r.Header.Get("X-Goog-Api-Key") != testKey || r.ContentLength != int64(len(body)) {
		s.t.Errorf("%s has the headers %v", s.steps[0], r.Header)
	}
	status, text, _ := strings.Cut(s.steps[1], " ")
	s.steps = s.steps[2:]
	w.Header().Set("X-Goog-Upload-Url", "http://"+cmp.Or(s.uploadHost, r.Host)+"/upload/v1beta/files?upload_id=7")
	switch status {
	case "hang-up":
		panic(http.ErrAbortHandler)
	case "broken":
		w.Header().Set("Content-Length", strconv.Itoa(len(text)+100))
	default:
		code, _ := strconv.Atoi(status)
		w.WriteHeader(code)
	}
	_, _ = io.WriteString(w, text)
}

func fileIn(state, lines string) string {
	hash := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%x", sha256.Sum256([]byte(lines))))
	return fmt.Sprintf(`{"name":"files/t-1","state":%q,"sizeBytes":"%d","sha256Hash":%q}`, state, len(lines), hash)
}

func batchIn(state string, more ...string) string {
	return `200 {"name":"batches/b","metadata":{"displayName":"t-1","state":"` + state + `"}` + strings.Join(more, "") + `}`
}

// results has a line for each result, and for an error.
func results(t *testing.T, api llm.BatchAPI, status llm.BatchStatus) (lines []string) {
	for r, err := range api.Results(t.Context(), status) {
		switch {
		case err != nil:
			lines = append(lines, "error: "+string(batchtest.FailureOf(t, err).Class))
		case r.NotRun:
			lines = append(lines, r.ID+": not run")
		default:
			lines = append(lines, r.ID+": "+outcome(new(Provider).Decode(r.Response, time.Now())))
		}
	}
	return lines
}

func resultLine(key string) string {
	return `{"response":{"candidates":[{"content":{"parts":[{"text":"for ` + key + `"}]}}]},"key":"` + key + `"}` + "\n"
}

func TestABatchFromUploadToDeletion(t *testing.T) {
	// None of these may change the host, the key or the backend.
	for name, value := range map[string]string{
		"GOOGLE_API_KEY": "other", "GEMINI_API_KEY": "other", "GOOGLE_GENAI_USE_VERTEXAI": "true", "GOOGLE_GEMINI_BASE_URL": testBase,
	} {
		t.Setenv(name, value)
	}
	const lines = "{\"key\":\"a\"}\n"
	api, server := scripted(t,
		getFile, noFile,
		startUpload, "200 ",
		sendLines, `200 {"file":`+fileIn("PROCESSING", lines)+`}`,
		getFile, "200 "+fileIn("ACTIVE", lines),
		createBatch, batchIn("BATCH_STATE_PENDING"),
		"GET /v1beta/batches?pageSize=100", `200 {"nextPageToken":"p 2"}`,
		"GET /v1beta/batches?pageSize=100&pageToken=p+2", `200 {}`,
		getBatch, batchIn("BATCH_STATE_RUNNING"),
		cancelBatch, "200 {}",
		getBatch, batchIn("BATCH_STATE_SUCCEEDED", `,"done":true,"response":{"responsesFile":"files/out"}`),
		download, "200 "+resultLine("a"),
		deleteFile, "200 {}",
		"DELETE /v1beta/files/out", "200 {}",
		"DELETE /v1beta/batches/b", "200 {}",
	)
	batch := batchtest.NewBatch(lines)
	batch.File = must(api.Upload(t.Context(), batch))(t)
	id := must(api.Create(t.Context(), batch))(t).ID
	must(api.Find(t.Context(), batch, time.Now()))(t)
	must(0, api.Cancel(t.Context(), id))(t)
	ended := must(api.Status(t.Context(), id))(t)
	wantText(t, "the results", strings.Join(results(t, api, ended), "; "), "a: for a")
	must(0, api.Delete(t.Context(), batch, ended))(t)

	start, send, create := server.seen[1], server.seen[2], server.seen[4]
	wantText(t, "the start of the upload", start.body, `{"file":{"displayName":"t-1","name":"files/t-1"}}`)
	wantText(t, "its length", start.header.Get("X-Goog-Upload-Header-Content-Length"), "12")
	if send.body != lines || send.header.Get("X-Goog-Upload-Command") != "upload, finalize" {
		t.Errorf("the upload is %q, with %v", send.body, send.header)
	}
	wantText(t, "the batch", create.body, `{"batch":{"displayName":"t-1","inputConfig":{"fileName":"files/t-1"},"model":"models/m"}}`)

	t.Run("fits the specification", func(t *testing.T) {
		d := loadDiscovery(t)
		for _, r := range server.seen {
			if line := r.method + " " + r.url.String(); line == sendLines || line == download {
				continue // it does not describe how a file's bytes travel
			}
			if err := d.checkRequest(r.method, r.url, []byte(r.body)); err != nil {
				t.Errorf("%s %s: %v", r.method, r.url, err)
			}
		}
	})
}

func TestUploadCanBeRepeated(t *testing.T) {
	afresh := []string{deleteFile, "200 {}", startUpload, "200 ", sendLines, `200 {"file":` + fileIn("ACTIVE", "new\n") + `}`}
	for name, steps := range map[string][]string{
		"the same lines":     {getFile, "200 " + fileIn("ACTIVE", "new\n")},
		"other lines":        slices.Concat([]string{getFile, "200 " + fileIn("ACTIVE", "old\n")}, afresh),
		"a file that failed": slices.Concat([]string{getFile, "200 " + fileIn("FAILED", "new\n")}, afresh),
	} {
		t.Run(name, func(t *testing.T) {
			api, server := scripted(t, steps...)
			wantText(t, "the file", must(api.Upload(t.Context(), batchtest.NewBatch("new\n")))(t), "files/t-1")
			if len(server.seen) > 1 && server.seen[3].body != "new\n" {
				t.Errorf("the upload is %q", server.seen[3].body)
			}
		})
	}
}

func TestUploadGoesOnlyToTheConfiguredHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was called") }))
	defer other.Close()
	api, server := scripted(t, getFile, notFound, startUpload, "200 ", sendLines, `200 {"file":`+fileIn("ACTIVE", "")+`}`)
	server.uploadHost = other.Listener.Addr().String()
	must(api.Upload(t.Context(), batchtest.NewBatch("a\n")))(t)
}

func TestUploadFails(t *testing.T) {
	started := []string{getFile, noFile, startUpload, "200 ", sendLines}
	for want, steps := range map[string][]string{
		"suspended":      {getFile, `403 {"error":{"message":"Consumer has been suspended.","status":"PERMISSION_DENIED"}}`},
		"could not read": append(slices.Clone(started), `200 {"file":{"name":"files/t-1","state":"FAILED","error":{"message":"Bad."}}}`),
		"names no file":  append(slices.Clone(started), `200 {}`),
	} {
		api, _ := scripted(t, steps...)
		if _, err := api.Upload(t.Context(), batchtest.NewBatch("a\n")); !strings.Contains(batchtest.FailureOf(t, err).Message, want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestUploadStopsWaitingWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var looks atomic.Int32
	api := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if _, _ = io.WriteString(w, fileIn("PROCESSING", "a\n")); looks.Add(1) == 2 {
			cancel()
		}
	}))
	if _, err := api.Upload(ctx, batchtest.NewBatch("a\n")); batchtest.FailureOf(t, err).Class != llm.Transient {
		t.Errorf("got %v", err)
	}
}

func TestCreateIsSentOnceAndSaysWhetherTheBatchMayExist(t *testing.T) {
	for response, want := range map[string]string{
		"hang-up":         "transient maybe billed",
		`broken {"name":`: "transient maybe billed",
		"200 <html>":      "transient maybe billed",
		"200 {}":          "transient maybe billed",
		"502 Bad gateway": "transient maybe billed",
		`409 {"error":{"message":"Aborted.","status":"ABORTED"}}`:                                    "transient maybe billed",
		`429 {"error":{"message":"You exceeded your current quota.","status":"RESOURCE_EXHAUSTED"}}`: "rate_limited",
		`400 {"error":{"message":"Precondition check failed.","status":"FAILED_PRECONDITION"}}`:      "quota",
		`400 {"error":{"message":"API key not valid.","status":"INVALID_ARGUMENT"}}`:                 "auth",
	} {
		api, _ := scripted(t, createBatch, response)
		_, err := api.Create(t.Context(), batchtest.NewBatch(""))
		wantText(t, response, outcome(llm.Response{Failure: batchtest.FailureOf(t, err)}), want)
	}
}

func TestFind(t *testing.T) {
	const (
		first, second = "GET /v1beta/batches?pageSize=100", "GET /v1beta/batches?pageSize=100&pageToken=2"
		ours          = `{"name":"batches/b","metadata":{"displayName":"t-1","state":"BATCH_STATE_RUNNING"}}`
		strangers     = `{"name":"batches/x","metadata":{"displayName":"t-10"},"response":{"inlinedResponses":{"inlinedResponses":[{}]}}}`
	)
	for _, c := range []struct{ name, page1, page2, want string }{
		{"on a later page", strangers, `200 {"operations":[` + ours + `]}`, "batches/b"},
		{"on two pages", ours, `200 {"operations":[` + ours + `]}`, "batches/b"},
		{"not there", strangers, `200 {}`, ""},
		// An error must never pass for "not there", which would buy the batch again.
		{"a page fails", strangers, `503 {}`, "error"},
		{"a page breaks off", strangers, `broken {"operations":[`, "error"},
		{"a page is not JSON", strangers, `200 <html>`, "error"},
		{"an error comes with 200", strangers, `200 {"error":{"message":"Busy."}}`, "error"},
		{"the pages go round", strangers, `200 {"nextPageToken":"2"}`, "error"},
	} {
		api, _ := scripted(t, first, `200 {"nextPageToken":"2","operations":[`+c.page1+`]}`, second, c.page2)
		found, err := api.Find(t.Context(), llm.NewBatch{Token: batchtest.Token}, time.Now())
		var got string
		for _, status := range found {
			got += status.ID
		}
		if err != nil {
			got = "error"
		}
		wantText(t, c.name, got, c.want)
	}
}

func TestStates(t *testing.T) {
	const done = `,"done":true`
	for _, c := range []struct{ state, more, want string }{
		{"PENDING", "", "running"}, {"RUNNING", "", "running"}, {"NOT_YET_INVENTED", "", "running"}, {"CANCELLING", "", "cancelling"},
		{"SUCCEEDED", done, "completed"}, {"UNSPECIFIED", done, "completed"},
		{"EXPIRED", done + `,"error":{"code":4}`, "expired"},
		{"CANCELLED", done + `,"error":{"code":13}`, "cancelled"}, {"RUNNING", done + `,"error":{"code":1}`, "cancelled"},
		{"FAILED", done, "failed unknown"},
		{"FAILED", done + `,"error":{"code":8,"message":"Too many enqueued tokens."}`, "failed rate_limited"},
		{"FAILED", done + `,"error":{"code":3,"message":"Line 1 is not valid."}`, "failed bad_request"},
	} {
		for _, prefix := range []string{"BATCH_STATE_", "JOB_STATE_"} {
			api, _ := scripted(t, getBatch, batchIn(prefix+c.state, c.more))
			status := must(api.Status(t.Context(), "batches/b"))(t)
			wantText(t, prefix+c.state+c.more, joinWords(string(status.State), outcome(llm.Response{Failure: status.Failure})), c.want)
		}
	}
}

func TestStatus(t *testing.T) {
	api, _ := scripted(t,
		getBatch, `200 {"name":"batches/b","metadata":{"batchStats":{"requestCount":"9","successfulRequestCount":"4","failedRequestCount":2},"output":{"responsesFile":"files/out"}}}`,
		getBatch, notFound)
	if got := must(api.Status(t.Context(), "batches/b"))(t); got.Requests != 9 || got.Finished != 6 || !slices.Equal(got.Files, []string{"files/out"}) {
		t.Errorf("got %+v", got)
	}
	if _, err := api.Status(t.Context(), "batches/b"); batchtest.FailureOf(t, err).Status != http.StatusNotFound || strings.Contains(err.Error(), "base_url") {
		t.Errorf("a missing batch gives %v", err)
	}
}

func TestCancel(t *testing.T) {
	running, ended := batchIn("BATCH_STATE_RUNNING"), batchIn("BATCH_STATE_SUCCEEDED")
	const refused = `400 {"error":{"message":"No.","status":"FAILED_PRECONDITION"}}`
	for _, c := range []struct {
		name  string
		steps []string
		fails bool
	}{
		{"ended", []string{getBatch, ended}, false},
		{"about to end", []string{getBatch, `200 {"name":"batches/b","metadata":{"batchStats":{"requestCount":"2","successfulRequestCount":"2"}}}`}, false},
		{"ends meanwhile", []string{getBatch, running, cancelBatch, refused, getBatch, ended}, false},
		{"refused", []string{getBatch, running, cancelBatch, refused, getBatch, running}, true},
		{"state unknown", []string{getBatch, "503 {}"}, true},
	} {
		api, _ := scripted(t, c.steps...)
		if err := api.Cancel(t.Context(), "batches/b"); (err != nil) != c.fails {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}

func TestResultsInAFile(t *testing.T) {
	a, b := resultLine("a"), resultLine("b")
	const cancelled = `{"key":"a","error":{"code":1,"message":"The operation was cancelled."}}`
	for _, c := range []struct {
		name  string
		state llm.BatchState
		file  string
		want  string
	}{
		{"any order, no last line break", llm.BatchCompleted, "200 " + b + "\r\n" + strings.TrimSpace(a), "b: for b; a: for a"},
		{"a line without a key, and one that is not JSON", llm.BatchCompleted, "200 " + resultLine("") + "{\n" + b, "b: for b"},
		{"errors", llm.BatchCompleted, `200 {"key":"a","error":{"code":3,"message":"The input token count (9) exceeds the maximum number of tokens allowed (8)."}}
			{"key":"b","status":{"code":8,"message":"Resource has been exhausted."}}
			{"key":"c","error":{"code":503,"message":"Unavailable."},"response":{}}
			{"key":"d"}`, "a: context_overflow; b: rate_limited; c: transient; d: transient maybe billed"},
		{"cancelled with its batch", llm.BatchCancelled, "200 " + cancelled, "a: not run"},
		{"cancelled alone", llm.BatchCompleted, "200 " + cancelled, "a: transient"},
		{"a damaged last line", llm.BatchCompleted, "200 " + a + b[:20], "a: for a"},
		{"broken off", llm.BatchCompleted, "broken " + a, "a: for a; error: transient"},
		{"unavailable", llm.BatchCompleted, "503 {}", "error: transient"},
	} {
		api, _ := scripted(t, download, c.file)
		got := results(t, api, llm.BatchStatus{ID: "batches/b", State: c.state, Files: []string{"files/out"}})
		wantText(t, c.name, strings.Join(got, "; "), c.want)
	}
}

func TestResultsAreReadAsTheyArrive(t *testing.T) {
	api := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, resultLine("a"))
		w.(http.Flusher).Flush()
		<-r.Context().Done() // the rest never comes
	}))
	for r, err := range api.Results(t.Context(), llm.BatchStatus{Files: []string{"files/out"}}) {
		if err != nil || r.ID != "a" {
			t.Errorf("got %+v, %v", r, err)
		}
		break
	}
}

func TestDelete(t *testing.T) {
	const (
		deleteResults, deleteBatch = "DELETE /v1beta/files/out", "DELETE /v1beta/batches/b"
		tooLong                    = `400 {"error":{"message":"* DeleteFileRequest.name: File ID (name excluding 'files/') cannot be more than 40 characters."}}`
	)
	ended := llm.BatchStatus{ID: "batches/b", Files: []string{"files/out"}}
	for _, c := range []struct {
		name  string
		ended llm.BatchStatus
		steps []string
		fails bool
	}{
		{"no batch was made, and the file's id was lost", llm.BatchStatus{}, []string{deleteFile, "200 {}"}, false},
		{"gone already", ended, []string{deleteFile, noFile, deleteResults, noFile, deleteBatch, notFound}, false},
		{"results with too long a name", ended, []string{deleteFile, "200 {}", deleteResults, tooLong, deleteBatch, "200 {}"}, false},
		{"the batch stays while its results do", ended, []string{deleteFile, "200 {}", deleteResults, "503 {}"}, true},
		{"the key is refused", ended, []string{deleteFile, `403 {"error":{"message":"Your API key was reported as leaked."}}`}, true},
	} {
		api, _ := scripted(t, c.steps...)
		if err := api.Delete(t.Context(), llm.NewBatch{Token: batchtest.Token}, c.ended); (err != nil) != c.fails {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}
