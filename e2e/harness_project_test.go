package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"winnow/internal/testenv"
)

const apiKey = "sk-test-7f3a9c1e5b8d2046aa11"

const laptopSchema = `{
  "type": "object",
  "properties": {"name": {"type": "string"}, "weight_kg": {"type": "number"}},
  "required": ["name", "weight_kg"],
  "additionalProperties": false
}`

const configTemplate = `x-model: &model
  base_url: ${PROVIDER_URL}
  api_key_env: PROVIDER_KEY
  price: {input: 1, cached_input: 0.5, output: 4}
x-task: &task
  schema: laptop.schema.json
  instructions: Extract the laptop.
  models: [main]
  backoff: {initial: 10ms, max: 100ms}
models:
  main: {<<: *model, model: main, %s}
  spare: {<<: *model, model: spare, %s}
tasks:
  laptops: {<<: *task, %s}
%s`

// settings are a test's additions to configTemplate, each as in "rpm: 60, output: text".
// sections are whole ones, such as tools.
type settings struct{ main, spare, task, sections string }

// project is a user's folder, with a provider and the services that it works with.
type project struct {
	t        *testing.T
	dir      string
	env      []string
	provider *provider

	natsURL, databaseURL string
	database             *pgconn.PgConn
	processes            []*process

	// leavesWork excuses a test from ending with an empty stream.
	leavesWork bool
	// unreachable names a model whose calls never get to the provider.
	unreachable string
}

// newProject gives a test a folder, a NATS server and a database of its own.
func newProject(t *testing.T, s settings) *project {
	t.Helper()
	p := newLocalProject(t, s)
	p.natsURL, p.databaseURL = testenv.NATS(t), testenv.Postgres(t)
	p.env = append(p.env, "WINNOW_NATS_URL="+p.natsURL, "WINNOW_DATABASE_URL="+p.databaseURL, "TMPDIR="+t.TempDir())
	t.Cleanup(p.close) // again, so as to come before the servers stop
	return p
}

// newLocalProject is newProject with no URLs: the services run out of the data directory.
func newLocalProject(t *testing.T, s settings) *project {
	t.Helper()
	t.Parallel()
	p := &project{t: t, dir: t.TempDir(), provider: newProvider(t)}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); !strings.HasPrefix(name, "OPENAI_") && !isServiceVariable(name) {
			p.env = append(p.env, variable)
		}
	}
	p.env = append(p.env, "PROVIDER_URL="+p.provider.url, "PROVIDER_KEY="+apiKey, "TERM=xterm")
	p.write("laptop.schema.json", laptopSchema)
	p.configure(s)
	t.Cleanup(p.close)
	return p
}

func isServiceVariable(name string) bool {
	return strings.HasPrefix(name, "WINNOW_NATS_") || name == "WINNOW_DATABASE_URL" || name == "WINNOW_NAMESPACE"
}

func (p *project) configure(s settings) {
	p.t.Helper()
	p.write("winnow.yaml", strings.ReplaceAll(fmt.Sprintf(configTemplate, s.main, s.spare, s.task, s.sections), ", }", "}"))
}

// write saves a file, and returns its name.
func (p *project) write(name, content string) string {
	p.t.Helper()
	path := filepath.Join(p.dir, name)
	must(p.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(p.t, os.WriteFile(path, []byte(content), 0o644))
	return name
}

// listing is the text of document n, and record what a model should make of it.
func listing(n int) string { return fmt.Sprintf("The Acme-%d weighs %d.5 kg.", n, n) }
func record(n int) string  { return fmt.Sprintf(`{"name":"Acme-%d","weight_kg":%d.5}`, n, n) }
func row(n int) string     { return fmt.Sprintf(`{"id":"d%d","text":%q}`+"\n", n, listing(n)) }

// listings writes the documents d1 to dn, and returns the file's name.
func (p *project) listings(n int) string { return p.listingsFrom(1, n) }

func (p *project) listingsFrom(first, last int) string {
	var rows strings.Builder
	for n := first; n <= last; n++ {
		rows.WriteString(row(n))
	}
	return p.write(fmt.Sprintf("listings-%d-%d.jsonl", first, last), rows.String())
}

// tryQuery returns a query's rows, with a bar between columns and a newline between rows.
func (p *project) tryQuery(sql string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if p.database == nil {
		database, err := pgconn.Connect(ctx, p.databaseURL)
		if err != nil {
			return "", err
		}
		p.database = database
	}
	results, err := p.database.Exec(ctx, "SET search_path = winnow; "+sql).ReadAll()
	if err != nil {
		return "", err
	}
	var rows []string
	for _, cells := range results[len(results)-1].Rows {
		texts := make([]string, len(cells))
		for i, cell := range cells {
			if texts[i] = string(cell); cell == nil {
				texts[i] = "NULL"
			}
		}
		rows = append(rows, strings.Join(texts, "|"))
	}
	return strings.Join(rows, "\n"), nil
}

func (p *project) query(sql string) string {
	p.t.Helper()
	rows, err := p.tryQuery(sql)
	must(p.t, err)
	return rows
}

func (p *project) wantRows(sql string, rows ...string) {
	p.t.Helper()
	if got, want := p.query(sql), strings.Join(rows, "\n"); got != want {
		p.t.Errorf("%s\ngot:\n%.3000s\nwant:\n%s", sql, got, want)
	}
}

func (p *project) awaitRows(sql string, rows ...string) {
	p.t.Helper()
	await(p.t, fmt.Sprintf("%q to give %q", sql, rows), func() bool {
		got, err := p.tryQuery(sql) // fails until a command has made the views
		return err == nil && got == strings.Join(rows, "\n")
	})
}

// wantAttempts checks a document's calls, each as "model purpose outcome".
func (p *project) wantAttempts(id string, attempts ...string) {
	p.t.Helper()
	p.wantRows("SELECT concat_ws(' ', model, purpose, outcome) FROM attempts WHERE id = '"+id+"' ORDER BY job, n", attempts...)
}

// withJetStream lends a connection, such as any other program could make.
func (p *project) withJetStream(use func(context.Context, jetstream.JetStream) error) {
	p.t.Helper()
	conn, err := nats.Connect(p.natsURL, nats.Timeout(patience))
	must(p.t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	must(p.t, err)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	must(p.t, use(ctx, js))
}

// publish sends a plain NATS message. headers alternate names and values.
func (p *project) publish(subject, body string, headers ...string) {
	p.t.Helper()
	message := nats.NewMsg(subject)
	message.Data = []byte(body)
	for i := 0; i < len(headers); i += 2 {
		message.Header.Set(headers[i], headers[i+1])
	}
	p.withJetStream(func(ctx context.Context, js jetstream.JetStream) error {
		_, err := js.PublishMsg(ctx, message)
		return err
	})
}

// messages counts what the streams hold: jobs, and the pieces of large documents.
func (p *project) messages() (n uint64) {
	p.t.Helper()
	p.withJetStream(func(ctx context.Context, js jetstream.JetStream) error {
		streams := js.ListStreams(ctx)
		for info := range streams.Info() {
			if info.Config.Retention == jetstream.WorkQueuePolicy {
				n += info.State.Msgs
			} else if strings.HasPrefix(info.Config.Name, "OBJ_") && info.State.Bytes > 1<<16 { // a deleted object leaves a small marker
				n++
			}
		}
		return streams.Err()
	})
	return n
}
