package tool

import (
	"context"
	"encoding/json"
	"net/http"

	"winnow/internal/extract"
	"winnow/internal/jsonvalue"
	"winnow/internal/parse"
)

// Submission is the body of a request to a checker.
type Submission struct {
	Task   string          `json:"task"`
	Batch  string          `json:"batch"`
	ID     string          `json:"id"`
	Record json.RawMessage `json:"record"`
	Meta   json.RawMessage `json:"meta,omitempty"`
}

// NewChecker returns the service that passes records, or objects to them.
func NewChecker(e Endpoint, o Options) *Service {
	client := e.client(true)
	send := func(ctx context.Context, r Request) Answer {
		return exchange(ctx, client, http.MethodPost, e.URL, r, o.MaxResultBytes).verdict()
	}
	return &Service{options: o, send: send, release: client.CloseIdleConnections}
}

// verdict accepts only an explicit pass or objection, since a login page is a 200 too.
func (r response) verdict() Answer {
	switch r.status {
	case 0:
		if r.noResponse.Result == extract.Objected {
			r.noResponse.Result = extract.Failed
		}
		return r.noResponse
	case http.StatusNoContent:
		return Answer{Result: extract.Good}
	}
	succeeded := r.status/100 == 2
	switch problems, ok := readProblems(json.RawMessage(r.body)); {
	case ok && problems != nil && (succeeded || r.status == http.StatusUnprocessableEntity || r.status == http.StatusBadRequest):
		return Answer{Result: extract.Objected, Output: extract.EncodeObjections(problems)}
	case !succeeded:
		return r.failure()
	case ok:
		return Answer{Result: extract.Good}
	default:
		return answerf(extract.Failed, `expected {"problems": [...]}, with an empty list for a pass, found %.200q`, r.body)
	}
}

// readProblems reads {"problems": [...]}, where each is a message, or an object with a message and perhaps a field.
func readProblems(body json.RawMessage) (problems []parse.Problem, ok bool) {
	if !json.Valid(body) {
		return nil, false
	}
	// A program in Go sends null for an empty list.
	list := jsonvalue.Find(jsonvalue.Members(body), "problems")
	if kind := jsonvalue.KindOf(list); list == nil || kind != jsonvalue.Array && kind != jsonvalue.Null {
		return nil, false
	}
	for _, item := range jsonvalue.Items(list) {
		members := jsonvalue.Members(item)
		if message := jsonvalue.Find(members, "message"); message != nil {
			item = message
		}
		problems = append(problems, parse.Problem{
			Kind: parse.Kind(extract.BrokenRule), Path: jsonvalue.Text(jsonvalue.Find(members, "field")), Message: jsonvalue.Text(item),
		})
	}
	return problems, true
}
