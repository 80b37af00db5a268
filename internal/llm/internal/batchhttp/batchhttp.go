// Package batchhttp has what the providers' batch APIs share: requests, failures, paging and files of results.
// Every error that it makes is an *[llm.Failure]. A call's context is its only time limit.
package batchhttp

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"time"

	"winnow/internal/jsonvalue"
	"winnow/internal/llm"
	"winnow/internal/wait"
)

// MaxObjectBytes bounds a response that is held in memory. A page of 10,000 files has 3 MB.
const MaxObjectBytes = 64 << 20

// Request is a request about a provider batch or its files.
type Request struct {
	Method, URL string
	Header      http.Header
	// Body has Size bytes. Some gateways refuse a body of unknown length.
	Body io.Reader
	Size int64
}

// Get returns the request that reads a resource.
func Get(url string) Request { return Request{Method: http.MethodGet, URL: url} }

// Delete returns the request that deletes a resource.
func Delete(url string) Request { return Request{Method: http.MethodDelete, URL: url} }

// Post returns a request with a value as its JSON body. For nil it has no body.
func Post(url string, value any) Request {
	r := Request{Method: http.MethodPost, URL: url, Header: http.Header{}}
	if value != nil {
		body := jsonvalue.Encode(value)
		r.Body, r.Size = bytes.NewReader(body), int64(len(body))
		r.Header.Set("Content-Type", "application/json")
	}
	return r
}

// FromStart reads a section without moving its offset.
func FromStart(section *io.SectionReader) io.Reader {
	return io.NewSectionReader(section, 0, section.Size())
}

// Client sends requests with an API's own headers, such as its key.
type Client struct {
	HTTP   *http.Client
	Header http.Header
}

// Send makes a request once, and returns its response, unread, only if that is a success.
func (c Client) Send(ctx context.Context, r Request) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, r.Method, r.URL, r.Body)
	if err != nil { // which is left out, since it repeats the URL
		return nil, &llm.Failure{Class: llm.Unknown, Message: "the address of a provider batch or its file is not a URL", Unreached: true}
	}
	req.ContentLength = r.Size
	maps.Copy(req.Header, c.Header)
	maps.Copy(req.Header, r.Header)
	return OnlySuccess(c.HTTP.Do(req))
}

// ReadPages calls read with "" and then with each cursor that it returns, until it returns none.
// A list that goes round is an error, since a batch that is not found is bought again.
func ReadPages(read func(cursor string) (next string, err error)) error {
	for cursor, seen := "", map[string]bool{}; !seen[cursor]; {
		seen[cursor] = true
		next, err := read(cursor)
		if err != nil || next == "" {
			return err
		}
		cursor = next
	}
	return Unusable("a list gives the same page again and again")
}

// AwaitFile calls refresh, at growing intervals, for as long as the provider is processing an uploaded file.
func AwaitFile(ctx context.Context, isProcessing func() bool, refresh func() error) error {
	for delay := 100 * time.Millisecond; isProcessing(); delay = min(2*delay, 10*time.Second) {
		if wait.For(ctx, delay) != nil {
			return &llm.Failure{Class: llm.Transient, Message: "the provider has not finished processing the uploaded file"}
		}
		// A passing fault is no reason to upload it all again.
		if err := refresh(); err != nil && !isPassing(FailureOf(err)) {
			return err
		}
	}
	return nil
}

func isPassing(f *llm.Failure) bool { return f.Class == llm.Transient || f.Class == llm.RateLimited }
