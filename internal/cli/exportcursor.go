package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"winnow/internal/app"
)

// chooseCursor fills in Since for an increment. With no cursor yet, that is a first one.
func (f *exportFlags) chooseCursor(hasSince bool) (err error) {
	if f.cursorFile != "" && f.output != "" && isSamePath(f.cursorFile, f.output) {
		return app.Invalidf("--cursor-file and --output name the same file")
	}
	if f.cursorFile != "" && !hasSince {
		if f.Since, err = readCursorFile(f.cursorFile); err != nil {
			return err
		}
	}
	if hasSince || f.cursorFile != "" {
		f.Since = cmp.Or(strings.TrimSpace(f.Since), app.FromStart)
	}
	return nil
}

func isSamePath(a, b string) bool {
	a, errA := filepath.Abs(a)
	b, errB := filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}

// readCursorFile returns nothing if there is no such file yet.
func readCursorFile(path string) (string, error) {
	const moreThanACursor = 1024
	var text []byte
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		text, err = io.ReadAll(io.LimitReader(file, moreThanACursor))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", app.Invalidf("cannot read %s: %w", path, errors.Unwrap(err))
	}
	return strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff")), nil
}

// savingCursor runs an export, and replaces the cursor file only once the output is whole and on disk.
// A cursor file that cannot be written is found before the export starts.
func (inv *invocation) savingCursor(f exportFlags, export func() (cursor string, err error)) error {
	if f.cursorFile == "" {
		_, err := export()
		return err
	}
	return inv.writeOutput(f.cursorFile, func(w io.Writer) error {
		cursor, err := export()
		if err == nil && f.output == "" {
			err = syncRegular(os.Stdout)
		}
		if err == nil {
			_, err = fmt.Fprintln(w, cursor)
		}
		return err
	})
}
