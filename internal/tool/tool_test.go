package tool

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"winnow/internal/extract"
	"winnow/internal/redact"
)

func TestArgumentsNeverChooseTheHost(t *testing.T) {
	t.Parallel()
	for _, address := range []string{"https://{shop}.example/x", "https://a.example{path}", "https://a.example:{port}/", "https://{user}@a.example/", "{url}", "ftp://a.example/"} {
		if _, err := Placeholders(address); err == nil {
			t.Errorf("%s was taken", address)
		}
	}
	const base = "https://a.example/items/"
	for arguments, want := range map[string]string{
		`{"sku":"a/b?c#d e"}`:                    base + "a%2Fb%3Fc%23d%20e?key=1&q=",
		`{"sku":12.50,"q":"x&key=2"}`:            base + "12.50?key=1&q=x%26key%3D2",
		`{"sku":"{q}","tag":["a","b"],"n":null}`: base + "%7Bq%7D?key=1&q=&tag=a&tag=b",
		`{"sku":".."}`:                           "",
		`{"sku":"../admin"}`:                     "",
		`{"sku":""}`:                             "",
		`{"sku":"a","key":"2"}`:                  "",
	} {
		got, err := fillURL(base+"{sku}?key=1&q={q}", json.RawMessage(arguments), true)
		if (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%s: got %q, %v; want %q", arguments, got, err, want)
		}
	}
}

const secret = "tok-5f2a9c1e5b8d2046"

func options() Options {
	return Options{
		Name: "it", Limits: Limits{Timeout: time.Minute, MaxResultBytes: 100, BreakerFailures: 2, BreakerCooldown: time.Hour},
		Redactor: redact.New(secret), Log: slog.New(slog.DiscardHandler),
	}
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func call(t *testing.T, s *Service, input string) Answer {
	t.Helper()
	permit, ok := s.Admit()
	if !ok {
		t.Fatal("the service is down")
	}
	return permit.Call(t.Context(), Request{Input: input, Key: "k"})
}

func TestHTTPAnswers(t *testing.T) {
	t.Parallel()
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another host was followed") })
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, elsewhere, http.StatusFound)
		case "/moved":
			http.Redirect(w, r, "/echo", http.StatusFound)
		case "/echo":
			_, _ = w.Write([]byte(r.Header.Get("Idempotency-Key") + " " + r.Header.Get("Authorization") + "\x00"))
		case "/large":
			_, _ = w.Write(make([]byte, 101))
		case "/broken":
			http.Error(w, "oops", http.StatusBadGateway)
		default:
			http.NotFound(w, r)
		}
	})
	for path, want := range map[string]Answer{
		"moved":  {Result: extract.Good, Output: "k [redacted]\uFFFD"},
		"away":   {Result: extract.Objected, Output: "HTTP 302"},
		"large":  {Result: extract.Objected, Output: "limit of 100 bytes"},
		"absent": {Result: extract.Objected, Output: "HTTP 404"},
		"broken": {Result: extract.Failed, Output: "HTTP 502: oops"},
	} {
		s := NewHTTP(Endpoint{URL: address + "/{p}", Method: http.MethodGet, Headers: map[string]string{"Authorization": secret}}, false, options())
		if got := call(t, s, `{"p":"`+path+`"}`); got.Result != want.Result || !strings.Contains(got.Output, want.Output) {
			t.Errorf("%s: got %+v, want %+v", path, got, want)
		}
	}
}

func TestAnUnsafeCallIsSentOnceAndFailuresOpenTheBreaker(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	s := NewHTTP(Endpoint{Method: http.MethodPost, URL: serve(t, func(http.ResponseWriter, *http.Request) {
		if calls.Add(1) > 1 {
			panic(http.ErrAbortHandler)
		}
	})}, false, options())
	for i, want := range []extract.Result{extract.Good, extract.Failed, extract.Failed} {
		if got := call(t, s, "{}"); got.Result != want || calls.Load() != int64(i+1) {
			t.Fatalf("call %d: got %+v after %d requests", i+1, got, calls.Load())
		}
	}
	if _, admitted := s.Admit(); admitted || !s.IsDown() || !strings.Contains(s.DownReason(), "it is down: no answer") {
		t.Errorf("after two failures it is admitted: %v, with the trouble %q", admitted, s.DownReason())
	}
}

func TestAServiceThatIsDownIsProbedByOneCallAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const good, failed = string(extract.Good), string(extract.Failed)
		s := &Service{options: options(), send: func(_ context.Context, r Request) Answer { return Answer{Result: extract.Result(r.Input)} }}
		late, _ := s.Admit()
		for _, result := range []string{failed, good, failed, failed} {
			call(t, s, result)
		}
		if late.Call(t.Context(), Request{Input: good}); !s.IsDown() {
			t.Fatal("a call from before the outage ended it")
		}

		time.Sleep(time.Hour)
		unused, _ := s.Admit()
		if _, admitted := s.Admit(); admitted || s.DownReason() == "" {
			t.Fatal("a second probe was admitted, or the reason is gone")
		}
		unused.Cancel()
		if call(t, s, failed); !s.IsDown() {
			t.Fatal("a failed probe started no cooldown")
		}

		time.Sleep(time.Hour)
		call(t, s, good)
		if call(t, s, failed); s.DownReason() != "" {
			t.Errorf("one failure after a good probe gives %q", s.DownReason())
		}
	})
}

func TestACheckerPassesOnlyWhatItSaysItPasses(t *testing.T) {
	t.Parallel()
	for r, want := range map[response]extract.Result{
		{status: 204}:                                         extract.Good,
		{status: 200, body: ` {"problems": []}`}:              extract.Good,
		{status: 200, body: `{"problems":["no"]}`}:            extract.Objected,
		{status: 422, body: `{"problems":[{"message":"x"}]}`}: extract.Objected,
		{status: 200}:                                    extract.Failed,
		{status: 200, body: `<html>Sign in`}:             extract.Failed,
		{status: 200, body: `{"ok":false}`}:              extract.Failed,
		{status: 404, body: `{"problems":[]}`}:           extract.Failed,
		{status: 500, body: `{"problems":["database"]}`}: extract.Failed,
		{noResponse: tooLarge(1)}:                        extract.Failed,
	} {
		if got := r.verdict(); got.Result != want {
			t.Errorf("%+v: got %+v, want %s", r, got, want)
		}
	}
}
