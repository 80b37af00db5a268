package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"winnow/internal/accuracy"
	"winnow/internal/app"
	"winnow/internal/source"
)

// goldFlags name a file of right records, and say how a record is compared with it.
type goldFlags struct {
	path, encoding string
	matching       accuracy.Matching
}

func (f *goldFlags) addTo(command *cobra.Command, usage string) {
	flags := command.Flags()
	flags.StringVar(&f.path, "gold", "", usage+", or - for standard input")
	flags.BoolVar(&f.matching.Loose, "loose", false, "ignore the case and the spacing of strings when comparing with --gold")
	flags.BoolVar(&f.matching.Ordered, "ordered", false, "compare lists with --gold place by place; without it their order does not count")
	flags.StringVar(&f.encoding, "encoding", "", "the `name` of the gold file's encoding (default UTF-8)")
}

// readGold returns nil if no file is given.
func (inv *invocation) readGold(f goldFlags) (*app.GoldFile, error) {
	if f.path == "" {
		if f.matching != (accuracy.Matching{}) {
			return nil, app.Invalidf("--loose and --ordered say how a gold file is compared; give it with --gold")
		}
		return nil, nil
	}
	records, err := interruptible(inv.stop, func() ([]accuracy.Gold, error) {
		return app.ReadGold(f.path, source.Options{Stdin: inv.stdin, Encoding: f.encoding})
	})
	if err != nil {
		return nil, err
	}
	return &app.GoldFile{Name: f.name(), Records: records, Matching: f.matching}, nil
}

// name is how verdicts name the file. A certificate sends it to others, so it has no folder.
func (f goldFlags) name() string {
	name := filepath.Base(f.path)
	if f.path == "-" {
		name = "from standard input"
	}
	if f.matching.Loose {
		name += " (ignoring case and spacing)"
	}
	return name
}
