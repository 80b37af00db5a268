// Package openai makes one call to one model behind an OpenAI-compatible API, and
// says how it ended: the reply, the tokens billed, or the class of the failure.
//
// A Call is exactly one HTTP request, because every request needs its own row in
// the ledger. Retrying, waiting and adapting the request are the caller's work.
package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	openai "github.com/sashabaranov/go-openai"

	"winnow/internal/llm"
	"winnow/internal/redact"
)

// maxMessageBytes bounds Failure.Message: an error page may hold a whole document.
const maxMessageBytes = 1000

// Client calls one model. Goroutines may share it.
type Client struct {
	endpoint Endpoint
	// invalid is the result of Endpoint.Validate. When set, api and wire are nil.
	invalid  error
	redactor *redact.Redactor
	api      *openai.Client
	wire     *wire
	// encoded holds the settings of requests without functions, by settingsKey.
	encoded sync.Map
}

// New returns a Client for e. It makes no connection. What the Client returns is
// free of r's secrets and of e's own; r may be nil.
func New(e Endpoint, r *redact.Redactor) *Client {
	e.Timeout = cmp.Or(e.Timeout, DefaultTimeout)
	e.Concurrency = cmp.Or(e.Concurrency, DefaultConcurrency)
	e.MaxReplyBytes = cmp.Or(e.MaxReplyBytes, DefaultMaxReplyBytes)
	c := &Client{endpoint: e, invalid: e.Validate(), redactor: r.With(e.Secrets()...)}
	if c.invalid != nil {
		return c
	}
	config := openai.DefaultConfig(e.key())
	c.wire = newWire(e)
	config.BaseURL, config.HTTPClient = c.wire.base, c.wire
	c.api = openai.NewClientWithConfig(config)
	return c
}

// Close drops the idle connections.
func (c *Client) Close() {
	if c.wire != nil {
		c.wire.http.CloseIdleConnections()
	}
}

// Call sends req once and waits for the whole response.
func (c *Client) Call(ctx context.Context, req llm.Request) llm.Response {
	resp := req.VetUsage(c.call(ctx, req))
	if len(resp.Reply) > c.endpoint.MaxReplyBytes {
		resp.Reply, resp.Calls, resp.Failure = "", nil, c.tooLarge(resp.Usage == nil)
	}
	resp.Reply, resp.Remark = c.redactor.Data(resp.Reply), c.redactor.Data(resp.Remark)
	for i, call := range resp.Calls {
		resp.Calls[i].Name, resp.Calls[i].Arguments = c.redactor.Data(call.Name), c.redactor.Data(call.Arguments)
	}
	resp.Refusal = c.redactor.String(resp.Refusal)
	resp.FinishReason = oneLine(c.redactor.String(resp.FinishReason))
	if resp.Failure != nil {
		// Redact first: a key cut in half would no longer be recognised.
		resp.Failure.Message = oneLine(c.redactor.String(resp.Failure.Message))
		resp.Failure.Page = oneLine(c.redactor.String(resp.Failure.Page))
	}
	return resp
}

func (c *Client) call(ctx context.Context, req llm.Request) llm.Response {
	if c.invalid != nil {
		return unsent(c.invalid, "")
	}
	settings, err := c.settings(req)
	if err != nil {
		return unsent(err, llm.ParamOutput)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.endpoint.Timeout, errTimeout)
	defer cancel()

	x := &exchange{settings: settings, messages: req.Messages}
	if req.Embed {
		_, err = c.api.CreateEmbeddings(x.attach(ctx), openai.EmbeddingRequest{Input: []string{req.Messages[0].Content}})
	} else {
		_, err = c.api.CreateChatCompletion(x.attach(ctx), conversation(req))
	}
	switch {
	case x.status >= 300:
		// The status and headers tell enough, even if the body broke off or is too large.
	case x.oversized:
		return llm.Response{Quota: readQuota(x.header, time.Now()), Failure: c.tooLarge(true)}
	case err != nil:
		return llm.Response{Quota: readQuota(x.header, time.Now()), Failure: c.lost(ctx, x, err)}
	}
	return Interpret(x.status, x.header, x.body, time.Now())
}

// unsent is the Response to a request that could not be built.
func unsent(err error, culprit llm.Parameter) llm.Response {
	return llm.Response{Failure: &llm.Failure{
		Class: llm.UnsupportedParameter, Parameter: culprit, Message: err.Error(), Unreached: true,
	}}
}

func (c *Client) tooLarge(maybeBilled bool) *llm.Failure {
	return &llm.Failure{
		Class: llm.BadRequest, Status: 200, MaybeBilled: maybeBilled,
		Message: fmt.Sprintf("the reply is larger than the limit of %d bytes", c.endpoint.MaxReplyBytes),
	}
}

// lost is the Failure of a call that ended without a whole response.
func (c *Client) lost(ctx context.Context, x *exchange, err error) *llm.Failure {
	connected := x.connected.Load()
	f := &llm.Failure{Class: llm.Transient, Status: x.status, Unreached: !connected, MaybeBilled: connected}
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		f.Message = "the call was cancelled"
	case !connected:
		f.Message = fmt.Sprintf("cannot connect to %s: %v", c.wire.host, err)
	case errors.Is(err, errTimeout):
		f.Message = fmt.Sprintf("no whole response from %s within the timeout of %v", c.wire.host, c.endpoint.Timeout)
	case x.status != 0:
		f.Message = fmt.Sprintf("HTTP %d: the response broke off: %v", x.status, err)
	default:
		f.Message = fmt.Sprintf("no response from %s: %v", c.wire.host, err)
	}
	return f
}

// oneLine makes a provider's text safe for a terminal and a text column.
func oneLine(text string) string {
	var line strings.Builder
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		if line.Len() > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(strings.ToValidUTF8(word, string(utf8.RuneError)))
		if line.Len() > maxMessageBytes {
			return strings.ToValidUTF8(line.String()[:maxMessageBytes-len("…")], "") + "…"
		}
	}
	return line.String()
}
