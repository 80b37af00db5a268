package e2e

import (
	"context"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"winnow/internal/testenv"
)

// useDatabase gives the commands another way into the database. The test's own queries stay direct.
func (p *project) useDatabase(url string) {
	p.env = append(p.env, "WINNOW_DATABASE_URL="+url)
	p.t.Cleanup(p.close) // again, so as to come before a pooler stops
}

// asLimitedRole sets the database up as a company might, and returns a role that has only its three schemas.
func (p *project) asLimitedRole() (role, url string) {
	role, url = testenv.Role(p.t, p.databaseURL)
	for _, schema := range []string{"winnow", "winnow_private", "winnow_records"} {
		p.query("CREATE SCHEMA " + schema + " AUTHORIZATION " + role)
	}
	for _, setting := range []string{"default_transaction_isolation = serializable", "synchronous_commit = off", "statement_timeout = '1min'"} {
		p.query("ALTER ROLE " + role + " SET " + setting)
	}
	return role, url
}

// noteSettingsOfWrites fills the table public.writes with the settings under which jobs and attempts are written.
const noteSettingsOfWrites = `
	CREATE TABLE public.writes (settings text);
	CREATE FUNCTION public.note() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
		INSERT INTO public.writes VALUES (concat_ws(' ',
			current_setting('transaction_isolation'), current_setting('synchronous_commit'), current_setting('statement_timeout')));
		RETURN NULL;
	END $$;
	CREATE TRIGGER note AFTER INSERT OR UPDATE ON winnow_private.job FOR EACH ROW EXECUTE FUNCTION public.note();
	CREATE TRIGGER note AFTER INSERT OR UPDATE ON winnow_private.attempt FOR EACH ROW EXECUTE FUNCTION public.note()`

// wantCleanSessions looks into each of a pooler's four sessions, by holding them all at once.
func wantCleanSessions(t *testing.T, url string) {
	t.Helper()
	// PgBouncer itself sets and resets the excepted settings, and prepares statements for its clients.
	const leftBehind = `BEGIN; SELECT concat_ws(' ', current_setting('default_transaction_isolation'), (
		SELECT string_agg(name, ' ') FROM (
			SELECT name FROM pg_settings WHERE source = 'session' AND name NOT IN ('application_name', 'client_encoding')
			UNION ALL SELECT name FROM pg_prepared_statements
			UNION ALL SELECT name FROM pg_cursors
			UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()) state))`
	for range 4 {
		conn, err := pgconn.Connect(t.Context(), url)
		must(t, err)
		defer conn.Close(context.Background())
		results, err := conn.Exec(t.Context(), leftBehind).ReadAll()
		must(t, err)
		equal(t, "a session's state", string(results[1].Rows[0][0]), "serializable")
	}
}

func TestBehindPgBouncerAsALimitedRole(t *testing.T) {
	t.Parallel()
	type route struct{ urlOption, pgbouncerSetting string }
	routes := map[string]route{
		"plain URL":       {},
		"exec":            {urlOption: "default_query_exec_mode=exec"},
		"simple protocol": {urlOption: "default_query_exec_mode=simple_protocol"},
	}
	if testenv.PgBouncerPrepares(t) {
		routes["without prepared statements"] = route{pgbouncerSetting: "max_prepared_statements = 0"}
		routes["with prepared statements"] = route{pgbouncerSetting: "max_prepared_statements = 100"}
	}
	for name, r := range routes {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, settings{task: "max_retries: 0, budget_usd: 5, cache: {ttl: 1h}"})
			_, url := p.asLimitedRole()
			url = testenv.PgBouncer(t, url, r.pgbouncerSetting)
			p.useDatabase(withURLOption(url, r.urlOption))
			p.winnow("status").exits(0)
			p.query(noteSettingsOfWrites)

			p.provider.script(when(func(c call) bool { return c.doc == 7 && c.try == 1 }, wrong))
			run := p.run(p.listings(40)).exits(0)
			lacks(t, "what the run said", run.stderr.String(), "database")
			p.winnow("replay", "laptops").exits(0)
			p.winnow("export", "laptops").succeedsWith(40)
			p.winnow("correct", "laptops", "d1", record(99)).exits(0)
			p.winnow("cost").exits(0)
			p.provider.wantCalls(41)
			p.wantRows("SELECT DISTINCT settings FROM public.writes", "read committed on 0")

			p.winnow("sql", "--csv", "SET work_mem = '7MB'; SELECT count(*) FROM results").exits(0).prints("count\n40\n")
			p.command("winnow", "sql").reading(strings.NewReader("SELECT count(*) + 1000 FROM winnow.results;")).start().
				exits(0).prints("1040").says("name each view with its schema")
			wantCleanSessions(t, url)
		})
	}
}

func withURLOption(url, option string) string {
	switch {
	case option == "":
		return url
	case strings.Contains(url, "?"):
		return url + "&" + option
	default:
		return url + "?" + option
	}
}

func TestMissingSchemasAreNamedWithTheirSQL(t *testing.T) {
	p := newProject(t, settings{})
	_, url := testenv.Role(t, p.databaseURL)
	p.useDatabase(url)
	const advice = "Have an administrator run: "
	refused := p.run(p.listings(2)).exits(1).says(advice + `CREATE SCHEMA "winnow" AUTHORIZATION`)
	_, statements, _ := strings.Cut(refused.stderr.String(), advice)
	p.query(statements)
	p.run(p.listings(2)).succeedsWith(2)
}

func TestALostPrivilegeIsSaidAndLosesNoReply(t *testing.T) {
	p := newProject(t, settings{})
	role, url := p.asLimitedRole()
	p.useDatabase(url)
	revoked := make(chan struct{})
	p.provider.script(rightAfter(revoked))
	run := p.run(p.listings(1))
	p.provider.awaitCalls(1)
	p.query("REVOKE UPDATE ON winnow_private.attempt FROM " + role)
	close(revoked)

	run.awaitSaying("will not pass by itself").says("permission denied for table attempt", "GRANT SELECT, INSERT, UPDATE, DELETE")
	p.query("GRANT UPDATE ON winnow_private.attempt TO " + role)
	run.succeedsWith(1)
	p.provider.wantCalls(1)

	p.query("REVOKE INSERT ON winnow_private.batch FROM " + role)
	p.run(p.listings(1), "--batch", "new").exits(1).says("permission denied for table batch")
}
