package cli

import (
	"bufio"
	"cmp"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"winnow/internal/display"
	"winnow/internal/local"
	"winnow/internal/store"
)

func (a *invocation) sqlCommand() *cobra.Command {
	var (
		format        string
		asCSV, asJSON bool
	)
	command := &cobra.Command{
		Use:   "sql [QUERY]",
		Short: "Run a query on the ledger's views, or open psql",
		Long: `Run a query on the ledger's views: results, rejects, attempts, costs, batches and jobs.
With no query, open psql.`,
		Example: `  winnow sql "SELECT reason, count(*) FROM rejects GROUP BY reason"
  winnow sql --format csv "SELECT id, record->>'brand' AS brand FROM results"`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			switch {
			case asCSV:
				format = "csv"
			case asJSON:
				format = "json"
			}
			return a.sql(args, format)
		},
	}
	command.Flags().StringVar(&format, "format", "table", "table, csv or json")
	command.Flags().BoolVar(&asCSV, "csv", false, "the same as --format csv")
	command.Flags().BoolVar(&asJSON, "json", false, "the same as --format json")
	return command
}

func (a *invocation) sql(args []string, format string) error {
	out := bufio.NewWriter(a.stdout)
	var table store.Table
	switch format {
	case "table":
		table = &textTable{out: out, cut: display.IsTerminal(a.stdout)}
	case "csv":
		table = newCSVTable(out)
	case "json":
		table = &jsonTable{out: out}
	default:
		return usagef("--format is table, csv or json, not %q", format)
	}
	if err := a.connect(local.Need{Postgres: true}); err != nil {
		return err
	}
	if len(args) == 0 {
		return a.psql()
	}

	status, err := a.ledger.Query(a.stop, args[0], table)
	if store.IsQueryError(err) {
		err = usage(err)
	}
	if status != "" && err == nil {
		a.sayf("%s", status)
	}
	return cmp.Or(err, out.Flush())
}

func (a *invocation) psql() error {
	path, err := local.FindPsql()
	if err != nil {
		return err
	}
	target, password := withoutPassword(withoutDriverSettings(a.databaseURL))
	psql := exec.Command(path, "--dbname", target) // no context: Ctrl-C is psql's to handle
	psql.Stdin, psql.Stdout, psql.Stderr = a.stdin, a.stdout, os.Stderr
	psql.Env = os.Environ()
	if a.ledger.BehindPooler() { // it refuses PGOPTIONS, and a SET would stay behind for its other clients
		a.sayf("The database is behind a pooler, so name each view with its schema, as in %s.results.", a.ledger.Schema())
	} else {
		psql.Env = append(psql.Env, "PGOPTIONS="+os.Getenv("PGOPTIONS")+" -c search_path="+a.ledger.SearchPath())
	}
	if password != "" {
		psql.Env = append(psql.Env, "PGPASSWORD="+password)
	}
	a.ignoreSignals()
	return psql.Run()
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
