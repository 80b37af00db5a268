package cli

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"os"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
)

func (inv *invocation) sqlCommand() *cobra.Command {
	var (
		format string
		asCSV  bool
	)
	command := &cobra.Command{
		Use:   "sql [QUERY]",
		Short: "Run a query on the ledger's views, or open psql",
		Long: `Run a query on the ledger's views: results, rejects, attempts, costs, batches and jobs.
Each task also has a view of its own name, with a typed column for each field.
With no query, open psql.`,
		Example: `  winnow sql "SELECT reason, count(*) FROM rejects GROUP BY reason"
  winnow sql --format csv "SELECT id, brand, weight_kg FROM winnow_records.products"`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			switch {
			case asCSV:
				format = "csv"
			case inv.asJSON:
				format = "json"
			}
			return inv.sql(args, format)
		},
	}
	command.Flags().StringVar(&format, "format", "table", "table, csv or json")
	command.Flags().BoolVar(&asCSV, "csv", false, "the same as --format csv")
	command.Flags().BoolVar(&inv.asJSON, "json", false, "the same as --format json")
	return command
}

func (inv *invocation) sql(args []string, format string) error {
	out := bufio.NewWriter(inv.stdout)
	var table app.Table
	switch format {
	case "table":
		table = &textTable{out: out, cut: display.IsTerminal(inv.stdout)}
	case "csv":
		table = csvTable{csv.NewWriter(out)}
	case "json":
		table = &jsonTable{out: out}
	default:
		return app.Invalidf("--format is table, csv or json, not %q", format)
	}
	if len(args) == 0 {
		return inv.psql()
	}
	status, err := inv.project.Query(inv.stop, args[0], table)
	if status != "" && err == nil {
		inv.sayf("%s", status)
	}
	return cmp.Or(err, out.Flush())
}

func (inv *invocation) psql() error {
	psql, note, err := inv.project.Psql(inv.stop)
	if err != nil {
		return err
	} else if note != "" {
		inv.sayf("%s", note)
	}
	psql.Stdin, psql.Stdout, psql.Stderr = inv.stdin, inv.stdout, os.Stderr
	ignoreInterrupts()
	return psql.Run()
}
