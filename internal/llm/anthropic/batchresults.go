package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"

	"winnow/internal/llm"
	"winnow/internal/llm/internal/batchhttp"
)

var resultFormat = batchhttp.ResultFormat{IDName: "custom_id", Parse: readResult}

// Results implements [llm.BatchAPI]. It ignores the batch's results_url, which behind a gateway names another host.
func (b *batches) Results(ctx context.Context, ended llm.BatchStatus) iter.Seq2[llm.BatchResult, error] {
	return batchhttp.Results(func(emit batchhttp.Emit) error {
		request := batchhttp.Get(b.address.At(messagesPath+"/batches/"+url.PathEscape(ended.ID)+"/results", nil))
		request.Header = http.Header{"Accept": {"application/x-jsonl"}}
		resp, err := b.client.Send(ctx, request)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		_, err = resultFormat.Read(resp, emit)
		return err
	})
}

func readResult(text []byte) llm.BatchResult {
	var line struct {
		ID     string `json:"custom_id"`
		Result struct {
			Type    string          `json:"type"`
			Message json.RawMessage `json:"message"`
			Error   json.RawMessage `json:"error"`
		} `json:"result"`
	}
	_ = json.Unmarshal(text, &line) // a mistyped member leaves the others readable
	result := llm.BatchResult{ID: line.ID}
	switch r := line.Result; r.Type {
	case "canceled", "expired":
		result.NotRun = true
	case "errored":
		result.Response = llm.HTTPResponse{Status: errorStatus(r.Error), Body: r.Error}
	default: // without a message, Decode reports that the request may have been billed
		result.Response = llm.HTTPResponse{Status: http.StatusOK, Body: r.Message}
	}
	return result
}

// errorStatuses are the statuses that a live call gets with each type of error. That of
// timeout_error is 504, which would say that the call may be billed; in a batch no error is.
var errorStatuses = map[string]int{
	"invalid_request_error": http.StatusBadRequest,
	"authentication_error":  http.StatusUnauthorized,
	"billing_error":         http.StatusPaymentRequired,
	"permission_error":      http.StatusForbidden,
	"not_found_error":       http.StatusNotFound,
	"request_too_large":     http.StatusRequestEntityTooLarge,
	"rate_limit_error":      http.StatusTooManyRequests,
	"overloaded_error":      529,
}

func errorStatus(body json.RawMessage) int {
	var e struct {
		Type  string // where OGX has it
		Error struct{ Type string }
	}
	_ = json.Unmarshal(body, &e) // an error of another shape counts as the server's
	return cmp.Or(errorStatuses[e.Error.Type], errorStatuses[e.Type], http.StatusInternalServerError)
}
