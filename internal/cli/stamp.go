package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"winnow/internal/app"
)

func addStampFlag(flags *pflag.FlagSet, stamp *string) {
	flags.StringVar(stamp, "stamp", "", "store nothing unless the document still has this `stamp`, or any to write whatever others have done")
}

// explainChanged says how to go on after a write about a document was refused because of somebody else's work.
func (inv *invocation) explainChanged(err error, address app.Address, id string) error {
	if !errors.Is(err, app.ErrChanged) {
		return err
	}
	return fmt.Errorf("%w\nNothing was stored for it. Look at it with `%s`, and give the stamp that you see there with --stamp",
		err, inv.project.CommandAbout("show", address, id, ""))
}
