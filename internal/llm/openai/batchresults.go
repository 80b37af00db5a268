package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"slices"

	"winnow/internal/llm"
	"winnow/internal/llm/internal/batchhttp"
	"winnow/internal/llm/internal/verbatim"
)

var resultFormat = batchhttp.ResultFormat{IDName: "custom_id", Parse: readResult}

// Results implements [llm.BatchAPI].
func (b *batches) Results(ctx context.Context, ended llm.BatchStatus) iter.Seq2[llm.BatchResult, error] {
	return batchhttp.Results(func(emit batchhttp.Emit) error {
		for _, id := range ended.Files {
			if err := b.download(ctx, id, emit); err != nil {
				return err
			}
		}
		return nil
	})
}

func (b *batches) download(ctx context.Context, id string, emit batchhttp.Emit) error {
	resp, err := b.client.Send(ctx, batchhttp.Get(b.url(filePath(id)+"/content", nil)))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	size, err := resultFormat.Read(resp, emit)
	if err != nil || !batchhttp.EndsByClosing(resp) {
		return err
	}
	var stored file
	if err = b.get(ctx, filePath(id), &stored); err == nil && size < stored.Bytes {
		return batchhttp.Unusable("the results end before their file does")
	}
	return err
}

// resultLine is a line of a batch's output file or error file.
type resultLine struct {
	ID       string `json:"custom_id"`
	Response struct {
		Status int `json:"status_code"`
		// Body is JSON, or a string that holds it.
		Body verbatim.String `json:"body"`
	} `json:"response"`
	Error json.RawMessage `json:"error"`
}

func readResult(text []byte) llm.BatchResult {
	var line resultLine
	_ = json.Unmarshal(text, &line) // a mistyped member leaves the others readable
	// An error without a status is classed by its words, as one that came with 200 is.
	got := llm.HTTPResponse{Status: cmp.Or(line.Response.Status, http.StatusOK), Body: []byte(line.Response.Body)}
	if isSet(line.Error) && (len(got.Body) == 0 || string(got.Body) == "{}") {
		got.Body = slices.Concat([]byte(`{"error":`), line.Error, []byte("}"))
	}
	if (got.Status >= 300 || isSet(line.Error)) && saysNotRun(got.Body) {
		return llm.BatchResult{ID: line.ID, NotRun: true}
	}
	return llm.BatchResult{ID: line.ID, Response: got}
}

func saysNotRun(body []byte) bool {
	var b struct {
		Error struct {
			Code string `json:"code"`
		} `json:"error"`
	}
	_ = json.Unmarshal(body, &b) // any other body has no such code
	return slices.Contains([]string{"batch_expired", "batch_cancelled", "batch_canceled"}, b.Error.Code)
}
