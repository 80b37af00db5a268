package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"winnow/internal/charset"
)

// settings is Options with the defaults filled in.
type settings struct {
	Options
	charset    charset.Charset
	textFields []string // none for the whole row
	wantsRows  bool     // a flag that is about rows was given
	skipped    atomic.Int64
	omissions  omissions
	// ctx ends when the reader is closed, and with it any download.
	ctx    context.Context
	cancel context.CancelFunc

	// takenWhole counts the files of rows that turned out to be one document each.
	takenWhole int
	firstWhole string
}

func (s *settings) note(format string, args ...any) {
	if s.Note != nil {
		s.Note(printable(fmt.Sprintf(format, args...)))
	}
}

func (s *settings) countSkipped() { s.skipped.Add(1) }

// quiet is the settings for a look at a file that nobody is told of. It may be used beside the original.
func (s *settings) quiet() *settings {
	quiet := &settings{Options: s.Options, charset: s.charset, textFields: s.textFields, wantsRows: s.wantsRows, ctx: s.ctx}
	quiet.Note = nil
	return quiet
}

func newSettings(opts Options) (*settings, error) {
	if opts.MaxFileBytes < 0 || opts.MaxTextBytes < 0 {
		return nil, errors.New("a size limit cannot be negative")
	}
	wantsRows := opts.hasRowFlags()
	opts.MaxFileBytes = min(cmp.Or(opts.MaxFileBytes, DefaultMaxFileBytes), noLimit)
	opts.MaxTextBytes = min(cmp.Or(opts.MaxTextBytes, DefaultMaxTextBytes), noLimit)
	opts.TextField = cmp.Or(opts.TextField, defaultTextField)
	opts.IDField = cmp.Or(opts.IDField, defaultIDField)
	opts.Stdin = cmp.Or[io.Reader](opts.Stdin, os.Stdin)
	if opts.Delimiter == "tab" || opts.Delimiter == `\t` {
		opts.Delimiter = "\t"
	}
	opts.Format = strings.TrimPrefix(opts.Format, ".")
	switch {
	case utf8.RuneCountInString(opts.Delimiter) > 1, strings.ContainsAny(opts.Delimiter, "\"\r\n"):
		return nil, fmt.Errorf("--delimiter takes one character, such as ';', or the word tab, not %q", opts.Delimiter)
	case opts.Format != "" && !isFormat(opts.Format):
		return nil, fmt.Errorf("unknown --format %q: use an extension such as csv, jsonl.gz, xlsx, html, eml or txt", opts.Format)
	case opts.WholeFiles && wantsRows:
		return nil, errors.New(wholeFlag + " reads no rows, so it cannot go with --text-field, --id-field, --meta-field, --delimiter, --header-row or --sheet")
	case opts.TextField == WholeRow && opts.MetaFields != nil:
		return nil, errors.New("--text-field '*' leaves no field for --meta-field: name the fields of the text")
	case opts.HeaderRow < 0:
		return nil, errors.New("--header-row takes the number of a row, from 1")
	}
	set, charsetErr := charset.Named(opts.Encoding)
	if charsetErr != nil {
		charsetErr = fmt.Errorf("unknown --encoding %q: use a name such as gb18030, windows-1252, shift_jis or utf-16le", opts.Encoding)
	}
	textFields, fieldsErr := splitFields(opts.TextField)
	s := &settings{Options: opts, charset: set, textFields: textFields, wantsRows: wantsRows}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s, errors.Join(charsetErr, fieldsErr)
}
