package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"winnow/internal/source"
	"winnow/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// configTemplate takes the model's URL, the schema of the field kg, and more settings of the task.
const configTemplate = `
models:
  main: {base_url: %q, model: main, output: text, price: {input: 1, output: 4}}
tasks:
  parcels:
    schema: {type: object, properties: {kg: %s}, required: [kg]}
    models: [main]
    max_retries: 1
    %s
`

var parcels = Address{Task: "parcels", Batch: DefaultBatch}

// rig is a project with real services, and a model that replies with whatever its document has between « and ».
type rig struct {
	*Project
	t        *testing.T
	modelURL string
	calls    atomic.Int64
}

var scriptedReply = regexp.MustCompile(`«(.*?)»`)

func newRig(t *testing.T, taskSettings string) *rig {
	t.Parallel()
	r := &rig{t: t}
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.calls.Add(1)
		body, _ := io.ReadAll(request.Body)
		fmt.Fprintf(w, `{"choices":[{"message":{"content":"%s"},"finish_reason":"stop"}],"usage":{"prompt_tokens":%d,"completion_tokens":5}}`,
			scriptedReply.FindSubmatch(body)[1], len(body)/4)
	}))
	t.Cleanup(model.Close)

	settings := DefaultSettings()
	settings.ConfigPath, settings.Log = filepath.Join(t.TempDir(), "winnow.yaml"), slog.New(slog.DiscardHandler)
	settings.NATS.URL, settings.DatabaseURL = testenv.NATS(t), testenv.Postgres(t)
	r.Project, r.modelURL = must(New(settings)), model.URL
	t.Cleanup(r.Close)
	r.configure("{type: number}", taskSettings)
	return r
}

func (r *rig) configure(kgSchema, taskSettings string) {
	if err := os.WriteFile(r.settings.ConfigPath, fmt.Appendf(nil, configTemplate, r.modelURL, kgSchema, taskSettings), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

// run works on one document for each reply, with the ids d0, d1 and so on.
func (r *rig) run(replies ...string) RunSummary {
	run := must(r.NewRun(r.t.Context(), parcels))
	run.Confirm = func(Stale) (bool, error) { return true, nil }
	return must(run.Do(r.t.Context(), r.t.Context(), func(yield func(source.Document, error) bool) {
		for i, reply := range replies {
			if !yield(source.Document{ID: fmt.Sprint("d", i), Body: []byte("«" + reply + "»")}, nil) {
				return
			}
		}
	}))
}

func (r *rig) batch() BatchSummary { return must(r.Batch(r.t.Context(), parcels)) }

func (r *rig) story(id string) *Story { return must(r.Story(r.t.Context(), parcels, id, 0)) }

// wantRecord checks a document's record, and who gave it if a person did.
func (r *rig) wantRecord(id, record, by string) {
	r.t.Helper()
	story := r.story(id)
	equal(r.t, [2]string{string(story.Record), story.CorrectedBy}, [2]string{record, by})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %s\nwant %s", must(json.Marshal(got)), must(json.Marshal(want)))
	}
}

// wantInvalid checks that an error is the user's to fix, and that it says something.
func wantInvalid(t *testing.T, err error, says string) {
	t.Helper()
	if !errors.As(err, new(InputError)) || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want an InputError that says %q", err, says)
	}
}
