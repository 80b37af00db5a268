package e2e

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"winnow/internal/testenv"
)

// bucket is one on a real server, behind a proxy that lists the downloads and can make faults.
type bucket struct {
	t      *testing.T
	name   string
	server *testenv.S3Server
	// forward passes a request to the server.
	forward http.Handler

	mu        sync.Mutex
	downloads []string
	intercept func(w http.ResponseWriter, r *http.Request, key string) (handled bool)
}

// newBucket makes a bucket, and gives the project's commands its address and credentials, and no other AWS settings.
func (p *project) newBucket(server *testenv.S3Server, name string) *bucket {
	p.t.Helper()
	server.MakeBucket(p.t, name)
	target, err := url.Parse(server.URL)
	must(p.t, err)
	forward, transport := httputil.NewSingleHostReverseProxy(target), &http.Transport{DisableCompression: true}
	forward.Transport, forward.ErrorLog = transport, log.New(io.Discard, "", 0)
	b := &bucket{t: p.t, name: name, server: server, forward: forward}
	proxy := httptest.NewServer(b)
	p.t.Cleanup(transport.CloseIdleConnections)
	p.t.Cleanup(proxy.Close)

	p.env = append(slices.DeleteFunc(p.env, func(variable string) bool { return strings.HasPrefix(variable, "AWS_") }),
		// With a host name, and not an IP address, the SDK would put the bucket in front of it.
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL="+strings.Replace(proxy.URL, "127.0.0.1", "localhost", 1),
		"AWS_CONFIG_FILE=aws-config", "AWS_SHARED_CREDENTIALS_FILE=aws-credentials",
		"AWS_ACCESS_KEY_ID="+testenv.S3AccessKey, "AWS_SECRET_ACCESS_KEY="+testenv.S3SecretKey)
	return b
}

func (b *bucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, key, _ := strings.Cut(r.URL.Path[1:], "/")
	b.mu.Lock()
	if r.Method == http.MethodGet && key != "" {
		b.downloads = append(b.downloads, key)
	}
	intercept := b.intercept
	b.mu.Unlock()
	if intercept == nil || !intercept(w, r, key) {
		b.forward.ServeHTTP(w, r)
	}
}

func (b *bucket) fault(intercept func(w http.ResponseWriter, r *http.Request, key string) (handled bool)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.intercept = intercept
}

// refuse answers as S3 does. Its message quotes the request's signature, as some servers' do.
func refuse(w http.ResponseWriter, r *http.Request, status int, code string) (handled bool) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, r.Header.Get("Authorization"))
	return true
}

// cut sends the first half of the server's answer, and then drops the connection.
func (b *bucket) cut(w http.ResponseWriter, r *http.Request, meanwhile func()) {
	answer := httptest.NewRecorder()
	b.forward.ServeHTTP(answer, r)
	meanwhile()
	for name, values := range answer.Header() {
		w.Header()[name] = values
	}
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Bytes()[:answer.Body.Len()/2])
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

// put stores an object, and returns its address.
func (b *bucket) put(key, content string) string {
	b.t.Helper()
	b.server.Put(b.t, b.name, key, []byte(content))
	return b.at(key)
}

func (b *bucket) at(key string) string { return "s3://" + b.name + "/" + key }

// downloaded returns the keys that were asked for since the last call, in order.
func (b *bucket) downloaded() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	keys := slices.Sorted(slices.Values(b.downloads))
	b.downloads = nil
	return keys
}

func (b *bucket) wantDownloads(keys ...string) {
	b.t.Helper()
	if got := b.downloaded(); !slices.Equal(got, keys) {
		b.t.Errorf("downloaded %q, want %q", got, keys)
	}
}

// with gives a command that has not started some more variables.
func (c *process) with(variables ...string) *process {
	c.cmd.Env = append(c.cmd.Env, variables...)
	return c
}
