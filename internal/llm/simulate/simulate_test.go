package simulate_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"winnow/internal/llm"
	"winnow/internal/llm/openai"
	"winnow/internal/llm/simulate"
	"winnow/internal/llm/transport"
	"winnow/internal/task"
)

const (
	product = `{"type":"object","properties":{"brand":{"type":"string"},"ram_gb":{"type":"integer"},"kg":{"type":["number","null"]}},"required":["brand","ram_gb","kg"]}`
	// plainCall is a request of 8 tokens from a client other than Winnow.
	plainCall = `{"messages":[{"role":"user","content":"Hi"}]}`
)

func compile(t testing.TB, def task.Definition) *task.Version {
	t.Helper()
	version, err := task.Compile(def)
	if err != nil {
		t.Fatal(err)
	}
	return version
}

func standIn(t testing.TB, version *task.Version, o simulate.Options) *simulate.Server {
	t.Helper()
	s, err := simulate.New(map[string]*task.Version{"task": version}, o)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func productStandIn(t testing.TB, o simulate.Options) *simulate.Server {
	return standIn(t, compile(t, task.Definition{Schema: product}), o)
}

func post(s http.Handler, body string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	s.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/v1/chat/completions", strings.NewReader(body)))
	return w
}

// call makes a plain call, and reads the response as a worker would.
func call(s http.Handler) llm.Response {
	w := post(s, plainCall)
	return openai.New(llm.Endpoint{}).Decode(llm.HTTPResponse{Status: w.Code, Header: w.Header(), Body: w.Body.Bytes()}, time.Now())
}

func TestItSaysThatItIsAStandIn(t *testing.T) {
	w := post(productStandIn(t, simulate.Options{}), plainCall)
	var body struct{ Model string }
	if err := json.Unmarshal(w.Body.Bytes(), &body); err != nil || body.Model != simulate.Model || w.Header().Get(simulate.Header) == "" {
		t.Errorf("headers %v, body %s, error %v", w.Header(), w.Body, err)
	}
}

func TestAnotherClientsToolGetsTheBareRecord(t *testing.T) {
	w := post(productStandIn(t, simulate.Options{}), `{"messages":[],"tool_choice":"required","tools":[{"function":{"name":"Product","parameters":`+product+`}}]}`)
	if want := `"name":"Product","arguments":"{\"brand\":`; !strings.Contains(w.Body.String(), want) {
		t.Errorf("got %s, want %s in it", w.Body, want)
	}
}

func TestAToolThatIsOnlyOfferedIsNotCalled(t *testing.T) {
	w := post(productStandIn(t, simulate.Options{}), `{"messages":[],"tools":[{"function":{"name":"reserve"}}]}`)
	if strings.Contains(w.Body.String(), "reserve") || !strings.Contains(w.Body.String(), `"content":"{\"brand\":`) {
		t.Errorf("got %s, want a record and no call", w.Body)
	}
}

func TestLatency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := productStandIn(t, simulate.Options{Latency: 3 * time.Second})
		began := time.Now()
		go call(s)
		call(s)
		synctest.Wait()
		if took, c := time.Since(began), s.Counters(); took != 3*time.Second || c.MostInFlight != 2 || c.InFlight != 0 {
			t.Errorf("took %s, with counters %+v", took, c)
		}
	})
}

func TestAQuotaAdmitsItsRateAndItsBurst(t *testing.T) {
	size := call(productStandIn(t, simulate.Options{})).Usage
	tokens := size.Input + size.Output
	for name, c := range map[string]struct {
		options simulate.Options
		want    int64
	}{
		"requests":                      {simulate.Options{RPM: 120}, 122},
		"tokens":                        {simulate.Options{TPM: 120 * tokens}, 122},
		"the tighter of the two":        {simulate.Options{RPM: 600, TPM: 120 * tokens}, 122},
		"a minute's burst":              {simulate.Options{RPM: 120, Burst: time.Minute}, 240},
		"a call larger than the bucket": {simulate.Options{TPM: 6 * tokens}, 7},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := productStandIn(t, c.options)
				for range 601 {
					call(s)
					time.Sleep(100 * time.Millisecond)
				}
				if got := s.Counters(); got.Answered != c.want || got.RateLimited != 601-c.want {
					t.Errorf("got %+v, want %d answered and the rest refused", got, c.want)
				}
			})
		})
	}
}

func TestARefusalSaysWhenToComeBack(t *testing.T) {
	for _, headers := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			s := productStandIn(t, simulate.Options{RPM: 24, QuotaHeaders: headers})
			got := post(s, plainCall).Header()
			if (transport.ReadQuota(got, time.Now()).RPM == 24) != headers || headers && got.Get("X-Ratelimit-Remaining-Requests") != "23" {
				t.Errorf("with headers %t, got %v", headers, got)
			}
			failure := call(s).Failure
			if failure == nil || failure.Class != llm.RateLimited || failure.RetryAfter != 3*time.Second {
				t.Fatalf("got %+v, want a rate limit of 2.5 s, rounded up", failure)
			}
			time.Sleep(failure.RetryAfter)
			if failure := call(s).Failure; failure != nil {
				t.Errorf("after the wait: %+v", failure)
			}
		})
	}
}

func TestOutagesAreTimedFromTheFirstCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := productStandIn(t, simulate.Options{OutageEvery: 5 * time.Second, OutageFor: 2 * time.Second})
		time.Sleep(4 * time.Second)
		var down []int
		for second := range 10 {
			if failure := call(s).Failure; failure != nil && failure.Class == llm.Transient {
				down = append(down, second)
			}
			time.Sleep(time.Second)
		}
		if want := []int{3, 4, 8, 9}; !slices.Equal(down, want) || s.Counters().Unavailable != 4 {
			t.Errorf("down in seconds %v, want %v; counters %+v", down, want, s.Counters())
		}
	})
}

func TestTheSeedDecidesTheReplies(t *testing.T) {
	replies := func(seed uint64) (all []string) {
		s := productStandIn(t, simulate.Options{Malformed: 0.25, Seed: seed})
		for range 1000 {
			all = append(all, call(s).Reply)
		}
		if n := s.Counters().Malformed; n < 200 || n > 300 {
			t.Errorf("%d of 1000 replies were malformed, want about 250", n)
		}
		return all
	}
	if first := replies(1); !slices.Equal(first, replies(1)) || slices.Equal(first, replies(2)) {
		t.Error("want the same replies for one seed, and others for another")
	}
}

func TestTheCountersAgreeWithTheResponses(t *testing.T) {
	s := productStandIn(t, simulate.Options{Malformed: 1})
	want := simulate.Counters{Calls: 13, Answered: 10, Malformed: 10, BadRequests: 3, MostInFlight: 1}
	for range 10 {
		usage := call(s).Usage
		want.InputTokens += int64(usage.Input)
		want.OutputTokens += int64(usage.Output)
	}
	for _, body := range []string{`{"messages":`, `{}`, `{"messages":[],"stream":true}`} {
		if w := post(s, body); w.Code != http.StatusBadRequest || !json.Valid(w.Body.Bytes()) {
			t.Errorf("%s gave %d %s", body, w.Code, w.Body)
		}
	}

	w := httptest.NewRecorder()
	s.ServeHTTP(w, httptest.NewRequest(http.MethodGet, simulate.CountersPath, nil))
	var got simulate.Counters
	err := json.Unmarshal(w.Body.Bytes(), &got)
	if want.FirstCall = got.FirstCall; err != nil || got != want || got.FirstCall.IsZero() {
		t.Errorf("got %+v (%v), want %+v", got, err, want)
	}
}

func TestOptionsThatMakeNoSenseAreRefused(t *testing.T) {
	tasks := map[string]*task.Version{"task": compile(t, task.Definition{Schema: product})}
	for _, o := range []simulate.Options{
		{Latency: -1}, {RPM: -1}, {Malformed: 2}, {QuotaHeaders: true},
		{OutageFor: time.Second}, {OutageEvery: time.Second}, {OutageEvery: time.Second, OutageFor: time.Minute},
	} {
		if _, err := simulate.New(tasks, o); err == nil {
			t.Errorf("%+v was accepted", o)
		}
	}
}
