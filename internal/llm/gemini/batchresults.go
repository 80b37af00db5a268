package gemini

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"

	"winnow/internal/jsonvalue"
	"winnow/internal/llm"
	"winnow/internal/llm/internal/batchhttp"
)

// Results implements [llm.BatchAPI]. A batch that was made from a file has its results in a file.
func (b *batches) Results(ctx context.Context, ended llm.BatchStatus) iter.Seq2[llm.BatchResult, error] {
	format := batchhttp.ResultFormat{IDName: "key", Parse: func(line []byte) llm.BatchResult { return readResult(line, ended.State) }}
	return batchhttp.Results(func(emit batchhttp.Emit) error {
		if len(ended.Files) == 0 {
			return nil
		}
		resp, err := b.send(ctx, batchhttp.Get(b.address.under("/download", ended.Files[0]+":download", url.Values{"alt": {"media"}})))
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		_, err = format.Read(resp, emit)
		return err
	})
}

// readResult never goes by a result's place, since results have come out of order.
func readResult(raw []byte, state llm.BatchState) llm.BatchResult {
	var line struct {
		Key      string `json:"key"`
		Metadata struct {
			Key string `json:"key"`
		} `json:"metadata"`
		Response json.RawMessage `json:"response"`
		Error    *rpcStatus      `json:"error"`
		Status   *rpcStatus      `json:"status"`
	}
	_ = json.Unmarshal(raw, &line) // a mistyped member leaves the others readable
	result := llm.BatchResult{ID: cmp.Or(line.Key, line.Metadata.Key)}
	failure := cmp.Or(line.Error, line.Status, new(rpcStatus))
	switch {
	case failure.Code == 0 && failure.Message == "", !jsonvalue.IsEmpty(line.Response):
		result.Response = llm.HTTPResponse{Status: http.StatusOK, Body: line.Response}
	case failure.Code == rpcCancelled && (state == llm.BatchCancelled || state == llm.BatchExpired):
		result.NotRun = true
	default:
		result.Response = failure.response()
	}
	return result
}
