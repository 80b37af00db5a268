package app

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"winnow/internal/local"
	"winnow/internal/store"
)

// Query runs a user's own SQL on the ledger's views. It returns the status of the last statement that gave no table, such as "CREATE VIEW".
func (p *Project) Query(ctx context.Context, query string, table Table) (status string, err error) {
	if err := p.open(ctx, ledgerOnly); err != nil {
		return "", err
	}
	p.updateRecordViews(ctx)
	if status, err = p.ledger.Query(ctx, query, table); store.IsQueryError(err) {
		err = Invalid(err)
	}
	return status, err
}

// RecordView names the typed view of a task's records.
func (p *Project) RecordView(task string) string {
	return store.RecordView(p.settings.NATS.Namespace, task)
}

// Psql prepares a psql for the ledger's views, with a note for its user if there is something to know.
func (p *Project) Psql(ctx context.Context) (psql *exec.Cmd, note string, err error) {
	if err := p.open(ctx, ledgerOnly); err != nil {
		return nil, "", err
	}
	p.updateRecordViews(ctx)
	path, err := local.FindPsql()
	if err != nil {
		return nil, "", err
	}
	target, password := withoutPassword(withoutDriverSettings(p.ledgerURL()))
	psql = exec.Command(path, "--dbname", target) // no context: Ctrl-C is psql's to handle
	psql.Env = os.Environ()
	if p.ledger.BehindPooler() { // it refuses PGOPTIONS, and a SET would stay behind for its other clients
		note = fmt.Sprintf("The database is behind a pooler, so name each view with its schema, as in %s.results.", p.ledger.Schema())
	} else {
		psql.Env = append(psql.Env, "PGOPTIONS="+os.Getenv("PGOPTIONS")+" -c search_path="+p.ledger.SearchPath())
	}
	if password != "" {
		psql.Env = append(psql.Env, "PGPASSWORD="+password)
	}
	return psql, note, nil
}

// driverSetting matches a setting that only pgx knows, in either form of address.
var driverSetting = regexp.MustCompile(
	`([?&\s]|^)(?:default_query_exec_mode|(?:statement|description)_cache_capacity|pool_\w+)\s*=\s*[^&\s]*&?`)

// withoutDriverSettings takes out of an address what psql would refuse.
func withoutDriverSettings(address string) string {
	for driverSetting.MatchString(address) { // one match may take the separator of the next
		address = driverSetting.ReplaceAllString(address, "$1")
	}
	return address
}

// The password in libpq's other form of address: host=db password='a b'.
var (
	passwordSetting  = regexp.MustCompile(`(?:^|\s)password\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s\\]|\\.)*))`)
	escapedCharacter = regexp.MustCompile(`\\(.)`)
)

// withoutPassword takes the password out of an address, since any user can read a command line.
func withoutPassword(address string) (rest, password string) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme == "" {
		if found := passwordSetting.FindStringSubmatch(address); found != nil {
			password = escapedCharacter.ReplaceAllString(found[1]+found[2], "$1")
		}
		return strings.TrimSpace(passwordSetting.ReplaceAllString(address, "")), password
	}
	query := u.Query()
	password = query.Get("password")
	if query.Has("password") {
		query.Del("password")
		u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20") // libpq takes a plus as itself
	}
	if inUser, ok := u.User.Password(); ok {
		password, u.User = inUser, url.User(u.User.Username())
	}
	return u.String(), password
}
