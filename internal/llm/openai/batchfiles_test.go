package openai

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"winnow/internal/llm"
	"winnow/internal/llm/internal/batchtest"
)

func TestUploadWaitsUntilTheFileIsProcessed(t *testing.T) {
	t.Parallel()
	file := func(status string) string {
		return `{"id":"f","status":"` + status + `","status_details":"Line 3 is bad"}`
	}
	rig := newBatchRig(t, azure, llm.Endpoint{}, replies("201 "+file("Pending"), "503 ", file("processed")))
	if id, err := rig.Upload(t.Context(), batchtest.NewBatch("{}\n")); id != "f" || err != nil {
		t.Errorf("got %q, %v", id, err)
	}
	rig.wantRequests(t, "POST /v1/files", "GET /v1/files/f", "GET /v1/files/f")

	rig = newBatchRig(t, azure, llm.Endpoint{}, replies(file("uploaded"), file("error")))
	if _, err := rig.Upload(t.Context(), batchtest.NewBatch("{}\n")); !strings.Contains(batchtest.FailureOf(t, err).Message, "Line 3 is bad") {
		t.Errorf("a file that Azure refuses: %v", err)
	}

	rig = newBatchRig(t, otherVendor, llm.Endpoint{}, replies(file("uploaded"), "500 "))
	if id, err := rig.Upload(t.Context(), batchtest.NewBatch("{}\n")); id != "f" || err != nil {
		t.Errorf("where files stay uploaded: %q, %v", id, err)
	}
}

func TestServerWithoutABatchAPI(t *testing.T) {
	t.Parallel()
	rig := newBatchRig(t, otherVendor, llm.Endpoint{}, http.NotFoundHandler())
	_, err := rig.Upload(t.Context(), batchtest.NewBatch("{}\n"))
	if f := batchtest.FailureOf(t, err); f.Class != llm.ModelMissing || f.MaybeBilled || !strings.HasPrefix(f.Message, "the server has no batch API") {
		t.Errorf("Upload: %+v", *f)
	}
	if err := rig.Delete(t.Context(), llm.NewBatch{Token: "t-1"}, llm.BatchStatus{}); err != nil {
		t.Errorf("Delete: %v", err)
	}
}

func TestDeleteFindsUploadsWhoseIDWasLost(t *testing.T) {
	t.Parallel()
	const (
		first  = `{"has_more":true,"data":[{"id":"lost","filename":"winnow-t-1.jsonl"},{"id":"other","filename":"winnow-t-10.jsonl"}]}`
		second = `{"data":[{"id":"in","filename":"winnow-t-1.jsonl"},{"id":"lost-too","filename":"winnow-t-1.jsonl"}]}`
	)
	for reply, fails := range map[string]bool{"404 ": false, "204 ": false, "500 ": true} {
		rig := newBatchRig(t, openAI, llm.Endpoint{}, replies(first, second, reply, `{"deleted":true}`))
		if err := rig.Delete(t.Context(), llm.NewBatch{Token: "t-1", File: "in"}, llm.BatchStatus{Files: []string{"out"}}); (err != nil) != fails {
			t.Errorf("%s: %v", reply, err)
		}
		rig.wantRequests(t, "GET /v1/files?purpose=batch", "GET /v1/files?after=other&purpose=batch",
			"DELETE /v1/files/in", "DELETE /v1/files/out", "DELETE /v1/files/lost", "DELETE /v1/files/lost-too")
	}

	rig := newBatchRig(t, openAI, llm.Endpoint{}, replies("503 ", `{}`))
	if err := rig.Delete(t.Context(), llm.NewBatch{Token: "t-1", File: "in"}, llm.BatchStatus{}); err == nil {
		t.Error("no error, though the files could not be listed")
	}
	rig.wantRequests(t, "GET /v1/files?purpose=batch", "DELETE /v1/files/in")
}

const paidReply = `{"choices":[{"message":{"content":"Hi"}}],"usage":{"prompt_tokens":3,"completion_tokens":1}}`

func answered(id, body string) string {
	return `{"custom_id":"` + id + `","response":{"status_code":200,"body":` + body + `},"error":null}`
}

// outcomes reads the results in some files, each as its id and its reply or class.
func (r *batchRig) outcomes(t *testing.T, files ...string) (list []string, _ error) {
	for result, err := range r.Results(t.Context(), llm.BatchStatus{Files: files}) {
		if err != nil {
			return list, err
		}
		resp := r.provider.Decode(result.Response, time.Now())
		switch {
		case result.NotRun:
			list = append(list, result.ID+" not run")
		case resp.Failure != nil:
			list = append(list, result.ID+" "+string(resp.Failure.Class))
		default:
			list = append(list, result.ID+" "+resp.Reply)
		}
	}
	return list, nil
}

func TestResultsOfEveryKind(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 3<<20)
	output := "\uFEFF" + answered("plain", paidReply) + "\r\n\n" +
		answered("string", fmt.Sprintf("%q", paidReply)) + "\n" +
		"not a result\n" +
		answered("long", strings.Replace(paidReply, "Hi", long, 1)) + "\n" +
		answered("bytes", strings.Replace(paidReply, "Hi", "\xff", 1)) + "\n" +
		answered("response", `{"status":"completed","output":[{"type":"message","content":[{"type":"output_text","text":"Yo"}]}]}`)
	const noCredit = `"message":"You exceeded your current quota, please check your plan and billing details."`
	errors := `{"custom_id":"4xx","response":{"status_code":400,"body":{"error":{"code":"context_length_exceeded","message":"Long"}}},"error":null}
{"custom_id":"expired","response":null,"error":{"code":"batch_expired","message":"This request could not be executed in time."}}
{"custom_id":"cancelled","response":null,"error":{"code":"batch_cancelled"}}
{"custom_id":"within","response":{"status_code":408,"body":{"error":{"code":"batch_expired"}}}}
{"custom_id":"credit","response":{"status_code":429,"body":{"error":{"type":"insufficient_quota",` + noCredit + `}}}}
{"custom_id":"credit-400","response":{"status_code":400,"body":{"error":{"type":"invalid_request_error",` + noCredit + `}}}}
{"custom_id":"azure","response":{"status_code":400,"request_id":""},"error":{"code":null,"message":{"error":{"code":"content_filter"}}}}
{"custom_id":"no-status","error":{"type":"request_failed","message":"Connection error."}}
{"custom_id":"nothing"}
{"custom_id":null,"error":{"code":"invalid_json_line"}}
`
	got, err := newBatchRig(t, openAI, llm.Endpoint{}, replies(output, "", errors)).outcomes(t, "output", "empty", "errors")
	want := []string{
		"plain Hi", "string Hi", "long " + long, "bytes \xff", "response Yo", "4xx context_overflow", "expired not run", "cancelled not run",
		"within not run", "credit quota", "credit-400 quota", "azure content_filter", "no-status transient", "nothing transient",
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %.40q, %v\nwant %.40q", got, err, want)
	}
}

func TestResultsFailUnlessEverythingWasRead(t *testing.T) {
	t.Parallel()
	line := answered("a", paidReply) + "\n"
	for name, c := range map[string]struct {
		handler http.Handler
		read    int
	}{
		"a page of a proxy": {replies("<html>\n<title>Sign in</title>\n"), 0},
		"an error with 200": {replies(`{"error":"Try later"}`), 0},
		"the second file":   {replies(line, "404 "), 1},
		"a lost connection": {http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, line)
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		}), 1},
		"no length, within a line": {http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Transfer-Encoding", "identity")
			fmt.Fprint(w, line+line[:30])
		}), 1},
		"no length, between two lines": {http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/content") {
				w.Header().Set("Transfer-Encoding", "identity")
				fmt.Fprint(w, line)
			} else {
				fmt.Fprintf(w, `{"id":"f","bytes":%d}`, 2*len(line))
			}
		}), 1},
	} {
		if got, err := newBatchRig(t, openAI, llm.Endpoint{}, c.handler).outcomes(t, "f", "g"); err == nil || len(got) != c.read {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func TestFilesAreStreamed(t *testing.T) {
	const size = 64 << 20
	firstWasRead := make(chan struct{})
	rig := newBatchRig(t, openAI, llm.Endpoint{}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n, _ := io.Copy(io.Discard, r.Body); n > size {
			fmt.Fprint(w, `{"id":"f"}`)
			return
		}
		fmt.Fprintln(w, answered("a", paidReply))
		_ = http.NewResponseController(w).Flush()
		select {
		case <-firstWasRead:
		case <-r.Context().Done():
		}
	}))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	id, err := rig.Upload(t.Context(), llm.NewBatch{Lines: io.NewSectionReader(batchtest.Repeated(strings.Repeat(" ", 4096)), 0, size)})
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || allocated > size/8 {
		t.Errorf("Upload allocated %d bytes: %v", allocated, err)
	}

	var first string
	for result, err := range rig.Results(t.Context(), llm.BatchStatus{Files: []string{id, id}}) {
		if err != nil {
			t.Fatal(err)
		}
		first = cmp.Or(first, result.ID)
		break
	}
	close(firstWasRead)
	if first != "a" {
		t.Errorf("the first result, before the file's end, is %q", first)
	}
	rig.wantRequests(t, "POST /v1/files", "GET /v1/files/f/content")
}
