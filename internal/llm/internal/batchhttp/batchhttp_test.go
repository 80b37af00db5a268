package batchhttp

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"winnow/internal/llm"
	"winnow/internal/llm/internal/batchtest"
)

var format = ResultFormat{IDName: "id", Parse: func(line []byte) (result llm.BatchResult) {
	_ = json.Unmarshal(line, &result)
	return result
}}

// idsIn joins the ids in a file whose length is not stated, and ends with "!" if reading it failed.
func idsIn(file io.Reader) (ids string) {
	results, err := batchtest.Collect(Results(func(emit Emit) error {
		_, err := format.Read(&http.Response{ProtoMajor: 1, ContentLength: -1, Body: io.NopCloser(file)}, emit)
		return err
	}))
	for _, result := range results {
		ids += result.ID
	}
	if err != nil {
		ids += "!"
	}
	return ids
}

func TestOnlyAFileThatIsCutOrHasNoResultsFails(t *testing.T) {
	const a, b = `{"id":"a"}` + "\n", `{"id":"b"}` + "\n"
	for file, want := range map[string]string{
		"":                                   "",
		"\uFEFF" + a + "\r\n" + b[:len(b)-1]: "ab",
		a + `{"id":"x` + "\n\xff\x00\n" + b:  "ab",
		`{"id":null}`:                        "",
		a + b[:6]:                            "a!",
		"<html>\n</html>":                    "!",
		`{"error":"Try later"}`:              "!",
	} {
		if got := idsIn(strings.NewReader(file)); got != want {
			t.Errorf("%q: got %q, want %q", file, got, want)
		}
	}
}

func TestALineThatIsTooLongIsPassedOver(t *testing.T) {
	filler := io.NewSectionReader(batchtest.Repeated(strings.Repeat("x", 4096)), 0, maxLineBytes+1<<20)
	file := io.MultiReader(strings.NewReader(`{"id":"a","text":"`), filler, strings.NewReader("\"}\n"+`{"id":"b"}`))
	if got := idsIn(file); got != "b" {
		t.Errorf("got %q", got)
	}
}

func TestWhichFailedCreatesMayHaveMadeABatch(t *testing.T) {
	for status, want := range map[int]bool{307: false, 400: false, 408: true, 409: true, 429: false, 499: true, 500: true, 529: true} {
		if got := CreateFailure(&llm.Failure{Status: status}).MaybeBilled; got != want {
			t.Errorf("%d: got %t", status, got)
		}
	}
}
