package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"winnow/internal/app"
	"winnow/internal/source"
)

const queryURLVariable = "WINNOW_QUERY_URL"

// openQuery waits for all of a query's rows. Unlike a file, it is waited for at a signal too, so that the server stops.
func (inv *invocation) openQuery(query source.Query, options source.Options) (*source.Reader, error) {
	if query.URL = cmp.Or(query.URL, os.Getenv(queryURLVariable)); query.URL == "" {
		return nil, app.Invalidf("--query needs its database: set %s to postgres://USER:PASSWORD@HOST/DATABASE, or give --query-url", queryURLVariable)
	}
	query.Progress = inv.newMeter("").reading
	inv.console.Show("Waiting for the query's rows")
	reader, err := source.OpenQuery(inv.stop, query, options)
	inv.console.Show("")
	if isStop(err) || errors.Is(err, source.ErrUnavailable) {
		return nil, fmt.Errorf("%w\nNothing was sent: run the same command again", err)
	}
	return reader, app.Invalid(err)
}
