package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/source"
)

// inputFlags say how to read a command's inputs.
type inputFlags struct {
	source.Options
	textFields []string
	query      source.Query
	maxFile    byteSize
	noCache    bool
}

func (inv *invocation) addInputFlags(command *cobra.Command, f *inputFlags) {
	f.maxFile = source.DefaultMaxFileBytes
	flags := command.Flags()
	flags.StringArrayVar(&f.textFields, "text-field", nil, "the `field` of a row that holds its text; several, with commas; or '*' for the whole row (default \"text\")")
	flags.StringVar(&f.IDField, "id-field", "", "the `field` of a row that holds its id (default \"id\")")
	flags.StringSliceVar(&f.MetaFields, "meta-field", nil, "the only `fields` of a row to keep as metadata, with commas; or '' for none (default: all the others)")
	flags.StringVar(&f.query.SQL, "query", "", "read the rows of this `SELECT` on your own Postgres, in place of files")
	flags.StringVar(&f.query.URL, "query-url", "", "the `URL` of the database for --query ("+queryURLVariable+")")
	flags.StringVar(&f.ID, "id", "", "read standard input as one document, with this `ID`")
	flags.StringVar(&f.Encoding, "encoding", "", "the `name` of the files' encoding, such as gb18030 or windows-1252 (default UTF-8)")
	flags.StringVar(&f.Format, "format", "", "read standard input and named files as if they had this `extension`, such as csv or jsonl.gz")
	flags.StringVar(&f.Delimiter, "delimiter", "", "the `character` between the cells of a CSV file, or tab (default: the one that fits)")
	flags.IntVar(&f.HeaderRow, "header-row", 0, "the `number` of the row that names a table's columns (default: the one that fits)")
	flags.StringVar(&f.Sheet, "sheet", "", "the `name` of the one sheet to read (default: every visible one with the text field)")
	flags.BoolVar(&f.WholeFiles, "whole-files", false, "read each workbook, CSV or JSON file as one document, such as an invoice, and not as rows")
	flags.Var(&f.maxFile, "max-file-size", "the largest file or row that is one document")
	inv.addTextSizeFlag(command)
	flags.BoolVar(&f.noCache, "no-cache", false, "ask the models about these documents whatever the task's caches hold, and cache the new records")
}

// openInputs checks the inputs before anything is started or sent. Folders are read without the project's own files.
func (inv *invocation) openInputs(paths []string, f inputFlags, configFiles []string) (*source.Reader, error) {
	options := f.Options
	options.Stdin, options.MaxFileBytes, options.MaxTextBytes = inv.stdin, int64(f.maxFile), inv.settings.MaxTextBytes
	say := inv.sayFirst(20, "note: there are more, which --verbose shows.")
	options.TextField, options.Note = strings.Join(f.textFields, ","), func(note string) { say("note: " + note) }
	if f.query.SQL != "" {
		return inv.openQuery(f.query, options)
	}
	options.Skip = append([]string{inv.settings.DataDir, inv.settings.ConfigPath}, configFiles...)
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && info.Mode().IsRegular() {
			options.SkipFiles = append(options.SkipFiles, info)
		}
	}

	reader, err := interruptible(inv.stop, func() (*source.Reader, error) { return source.Open(paths, options) })
	if isStop(err) {
		return nil, err
	}
	return reader, app.Invalid(err)
}

func (inv *invocation) reportSkips(reader *source.Reader) {
	if n := reader.Skipped(); n > 0 {
		inv.sayf("Skipped %s in folders: hidden, of the system, or Winnow's own.", display.Count(n, "item"))
	}
}

// requireWhole ends a command that has done all that it could read, if that was not all of its input.
func requireWhole(reader *source.Reader) error {
	if err := reader.Incomplete(); err != nil {
		return fmt.Errorf("%w\nMend that, or take it out of the input, and run the same command again: nothing is done twice", err)
	}
	return nil
}

// taskAndInputs is the arguments of the commands that submit documents.
func taskAndInputs(command *cobra.Command, args []string) error {
	flags := command.Flags()
	switch hasQuery := flags.Lookup("query").Value.String() != ""; {
	case hasQuery && len(args) != 1:
		return errors.New("with --query, give a task and no other input. Put quotes around the query")
	case !hasQuery && (flags.Changed("query") || flags.Changed("query-url")):
		return errors.New("give a SELECT statement with --query")
	case !hasQuery && len(args) < 2:
		return errors.New("give a task and at least one input: a file, a folder, s3://BUCKET/PREFIX, - for standard input, or --query")
	default:
		return nil
	}
}
