package cli

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/config"
)

func (inv *invocation) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [FOLDER]",
		Short: "Write a starter project: a config, a schema and three documents",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			folder := cmp.Or(optional(args), ".")
			written, err := config.WriteStarter(folder, os.Getenv("OPENAI_MODEL"))
			if err != nil {
				return app.Invalid(err)
			}
			inv.sayf("Wrote %s. Next:\n", strings.Join(written, ", "))
			if folder != "." {
				inv.sayf("  cd %q", folder)
			}
			inv.sayf("  export OPENAI_API_KEY=...   # or point winnow.yaml at another model\n  winnow check\n  winnow run products products.jsonl")
			return nil
		},
	}
}
