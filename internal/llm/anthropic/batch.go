package anthropic

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"

	"winnow/internal/jsonvalue"
	"winnow/internal/llm"
	"winnow/internal/llm/internal/batchhttp"
)

// batches implements [llm.BatchAPI].
type batches struct {
	// Provider is that of the model which serves batches.
	*Provider
	client  batchhttp.Client
	service anthropic.MessageBatchService
}

// Batches returns the API for message batches, which sends with client.
func (p *Provider) Batches(client *http.Client) llm.BatchAPI {
	// A service that is made without the SDK's client reads no ANTHROPIC_ variable, once its tracing is off.
	options := []option.RequestOption{
		option.WithHTTPClient(client), option.WithBaseURL(p.address.Root), option.WithMaxRetries(0),
		option.WithoutOpenTelemetry(), option.WithMiddleware(onlySuccess),
	}
	for name := range p.header {
		options = append(options, option.WithHeader(name, p.header.Get(name)))
	}
	query, _ := url.ParseQuery(p.address.Query)
	for name, values := range query {
		for _, value := range values {
			options = append(options, option.WithQueryAdd(name, value))
		}
	}
	return &batches{New(p.endpoint.ForBatches()), batchhttp.Client{HTTP: client, Header: p.header}, anthropic.NewMessageBatchService(options...)}
}

// onlySuccess keeps the SDK from taking a redirect for a success, and from reading a response without end.
func onlySuccess(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	resp, err := batchhttp.OnlySuccess(next(req))
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, batchhttp.MaxObjectBytes)
	}
	return resp, err
}

// Terms implements [llm.BatchAPI].
func (*batches) Terms() llm.BatchTerms {
	return llm.BatchTerms{
		MaxRequests: 100_000, MaxBytes: 256_000_000 - int64(len(beforeLines)+len(afterLines)),
		Expiry: 24 * time.Hour, KeepsFinished: true, CountsOnlyRun: true,
	}
}

// Line implements [llm.BatchAPI].
func (b *batches) Line(id string, req llm.Request) ([]byte, error) {
	call, err := b.Encode(req)
	if err != nil {
		return nil, err
	}
	return jsonvalue.Join([]jsonvalue.Member{{Name: "custom_id", Value: jsonvalue.Quote(id)}, {Name: "params", Value: call.Body}}), nil
}

// Upload implements [llm.BatchAPI]. The lines go with Create.
func (*batches) Upload(context.Context, llm.NewBatch) (string, error) { return "", nil }

// Create implements [llm.BatchAPI].
func (b *batches) Create(ctx context.Context, n llm.NewBatch) (llm.BatchStatus, error) {
	body, size := createBody(n.Lines)
	withLength := func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		req.ContentLength = size // some gateways refuse a body in chunks
		return next(req)
	}
	created, err := b.service.New(ctx, anthropic.MessageBatchNewParams{},
		option.WithRequestBody("application/json", body), option.WithMiddleware(withLength))
	if err != nil {
		return llm.BatchStatus{}, batchhttp.ExplainMissingAPI(batchhttp.CreateFailure(err))
	}
	return statusOf(created, nil)
}

// What goes around the lines in the body of Create.
const beforeLines, afterLines = `{"requests":[`, `]}`

// createBody streams lines as the items of a list.
func createBody(lines *io.SectionReader) (body io.Reader, size int64) {
	items := io.NewSectionReader(lines, 0, max(lines.Size()-1, 0)) // without the last line break
	return io.MultiReader(strings.NewReader(beforeLines), commaReader{items}, strings.NewReader(afterLines)),
		int64(len(beforeLines)+len(afterLines)) + items.Size()
}

// commaReader gives a comma for each line break.
type commaReader struct{ io.Reader }

func (r commaReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for i, c := range p[:n] {
		if c == '\n' {
			p[i] = ','
		}
	}
	return n, err
}

// Status implements [llm.BatchAPI].
func (b *batches) Status(ctx context.Context, id string) (llm.BatchStatus, error) {
	return statusOf(b.service.Get(ctx, id, anthropic.MessageBatchGetParams{}))
}

// Cancel implements [llm.BatchAPI].
func (b *batches) Cancel(ctx context.Context, id string) error {
	_, err := b.service.Cancel(ctx, id, anthropic.MessageBatchCancelParams{})
	if err == nil {
		return nil
	}
	// The API refuses to cancel a batch that has ended, with no code of its own for that.
	if status, unknown := b.Status(ctx, id); unknown == nil && status.State != llm.BatchRunning {
		return nil
	}
	return batchhttp.FailureOf(err)
}

// Delete implements [llm.BatchAPI]. A batch goes together with its requests and its results.
func (b *batches) Delete(ctx context.Context, _ llm.NewBatch, ended llm.BatchStatus) error {
	if ended.ID == "" {
		return nil
	}
	if _, err := b.service.Delete(ctx, ended.ID, anthropic.MessageBatchDeleteParams{}); err != nil && !batchhttp.IsGone(err) {
		return batchhttp.FailureOf(err)
	}
	return nil
}
