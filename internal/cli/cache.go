package cli

import (
	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
)

func (inv *invocation) cacheCommand() *cobra.Command {
	var scope string
	clearing := &cobra.Command{
		Use:     "clear [TASK]",
		Short:   "Empty the exact and the semantic cache. Every record stays in its own batch",
		Example: "  winnow cache clear invoices --scope acme",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if inv.batch != "" {
				return app.Invalidf("a cache belongs to its task, not to a batch: leave out --batch")
			}
			exact, semantic, err := inv.project.ClearCaches(inv.stop, optional(args), scope)
			if err == nil {
				inv.sayf("Cleared %s from the exact cache, and %s from the semantic one.", display.Count(exact, "document"), display.Number(semantic))
			}
			return err
		},
	}
	clearing.Flags().StringVar(&scope, "scope", "", "only the documents whose scope field has this `value`")
	command := &cobra.Command{
		Use: "cache", Short: "Clear the caches", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(clearing)
	return command
}
