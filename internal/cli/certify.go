package cli

import (
	"github.com/spf13/cobra"

	"winnow/internal/app"
)

type certifyFlags struct {
	app.CertifyOptions
	target targetShare
	gold   goldFlags
	status bool
}

func (inv *invocation) certifyCommand() *cobra.Command {
	var f certifyFlags
	command := &cobra.Command{
		Use:   "certify TASK --target 95%",
		Short: "Prove from a random sample that a share of the values is right, and hold the rest",
		Long: `Draw a random sample of a batch's values, for people or a gold file to judge. Accept the largest set of values
that meets the target with 95% confidence, hold the rest, and print a statement to send with the records.
Run it again at any time: the sample stays the same. It calls no model.
It exits with 0 once a set is certified, 1 while it waits for verdicts, and 3 if the sample fails the target.`,
		Example: `  winnow certify products --target 95%
  winnow certify products --target 90% --gold gold.jsonl > certificate.txt`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return inv.certify(inv.address(args[0]), f) },
	}
	flags := command.Flags()
	flags.Var(&f.target, "target", "the share of the accepted values that must be right, such as 95%")
	flags.IntVar(&f.Sample, "sample", 0, "the `number` of values to draw in all (default: what the target is likely to need)")
	f.gold.addTo(command, "judge the drawn values by this `file` of right records")
	flags.BoolVar(&f.Redraw, "redraw", false, "replace the sample with a new one, from the records and confidences as they are now")
	flags.BoolVar(&f.status, "status", false, "only state how the batch's certificate stands, even if it is outdated")
	flags.BoolVar(&inv.asJSON, "json", false, "print JSON")
	return command
}

func (inv *invocation) certify(address app.Address, f certifyFlags) error {
	s, err := inv.statementFor(address, f)
	if err != nil {
		return err
	}
	if s.Redrawn && !f.Redraw {
		inv.sayf("The records or their confidences have changed since the last sample, so this is a new one.")
	}
	if inv.asJSON {
		err = inv.printJSON(s)
	} else {
		err = inv.newPrintout().statement(s).flush()
	}
	if err != nil {
		return err
	}
	return inv.adviseOn(s, f.gold.path != "")
}

func (inv *invocation) statementFor(address app.Address, f certifyFlags) (_ *app.Statement, err error) {
	if f.status {
		if f.target.isSet || f.gold.path != "" || f.Sample != 0 || f.Redraw {
			return nil, app.Invalidf("--status changes nothing, so it takes no --target, --gold, --sample or --redraw")
		}
		return inv.project.Statement(inv.stop, address)
	}
	f.Target = f.target.value
	if f.Gold, err = inv.readGold(f.gold); err != nil {
		return nil, err
	}
	return inv.project.Certify(inv.stop, address, f.CertifyOptions)
}
