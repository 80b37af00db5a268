package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
)

// announcing makes a command announce the outcomes that change while it runs.
func (inv *invocation) announcing(command *cobra.Command) *cobra.Command {
	command.PreRun = func(*cobra.Command, []string) { inv.project.AnnounceChanges(inv.stop) }
	return command
}

func (inv *invocation) announceCommand() *cobra.Command {
	var (
		on, off bool
		maxAge  age
		change  app.AnnounceSettings
	)
	command := &cobra.Command{
		Use:   "announce",
		Short: "Publish on NATS the results that are not announced yet, or set how all are announced",
		Long: `Publish on NATS the results that are not announced yet, and describe their stream.
Workers and other commands announce results by themselves. The flags hold for all of them from now on.`,
		Example: `  winnow announce --max-age 30d --max-size 10GiB
  winnow announce --off`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			switch {
			case inv.batch != "":
				return app.Invalidf("results are announced for every batch, so leave out --batch")
			case off && (on || maxAge.isSet || change.MaxBytes > 0):
				return app.Invalidf("--off goes with none of --on, --max-age and --max-size")
			case maxAge.isSet && maxAge.value == 0:
				return app.Invalidf("--max-age must be above zero")
			case on || off:
				change.Off = &off
			}
			change.MaxAge = maxAge.value
			return inv.announce(change)
		},
	}
	flags := command.Flags()
	flags.BoolVar(&off, "off", false, "announce no more results")
	flags.BoolVar(&on, "on", false, "announce the results from now on")
	flags.Var(&maxAge, "max-age", "how long the stream keeps a result (at first 7d)")
	flags.Var((*byteSize)(&change.MaxBytes), "max-size", "the size at which the stream drops its oldest results (at first 1GiB)")
	flags.Lookup("max-size").DefValue = ""
	return command
}

func (inv *invocation) announce(change app.AnnounceSettings) error {
	state, err := inv.project.Announce(inv.stop, change)
	if err != nil {
		return err
	}
	if state.Off {
		fmt.Fprintf(inv.stdout, "Results are not announced. `winnow announce --on%s` changes that.\n", inv.project.Flags())
	} else {
		fmt.Fprintln(inv.stdout, "All results are announced.")
	}
	if s := state.Stream; s != nil {
		var limits []string
		if day := 24 * time.Hour; s.Age > 0 && s.Age%day == 0 {
			limits = append(limits, "for "+display.Count(int64(s.Age/day), "day"))
		} else if s.Age > 0 {
			limits = append(limits, "for "+display.Duration(s.Age))
		}
		if s.Bytes > 0 {
			limits = append(limits, "up to "+(*byteSize)(&s.Bytes).String())
		}
		if limits == nil {
			limits = []string{"with no limit of age or size"}
		}
		fmt.Fprintf(inv.stdout, "The stream %s keeps %s %s, and holds %s.\n",
			s.Name, s.Subjects, strings.Join(limits, " and "), display.Count(int64(s.Messages), "message"))
	}
	return nil
}
