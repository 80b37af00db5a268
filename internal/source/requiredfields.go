package source

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"winnow/internal/texts"
)

// How much of a file of JSON is searched for a field before it is taken to be missing.
const (
	checkedRows  = 1000
	checkedBytes = 8 << 20
)

// A columnCheck looks in a file's first rows for the fields that are needed.
type columnCheck struct {
	settings *settings
	missing  []missingFieldError
	names    []string
	rows     int
}

func newColumnCheck(s *settings) *columnCheck {
	c := &columnCheck{settings: s}
	for _, name := range s.textFields {
		c.missing = append(c.missing, missingFieldError{field: name, flag: textFlag})
	}
	// Rows need no id, but one that is named and absent is a typing mistake.
	if s.IDField != defaultIDField {
		c.missing = append(c.missing, missingFieldError{field: s.IDField, flag: "--id-field"})
	}
	for _, name := range s.MetaFields {
		c.missing = append(c.missing, missingFieldError{field: name, flag: "--meta-field"})
	}
	return c
}

func (c *columnCheck) add(row []field) {
	c.rows++
	c.names = appendNames(c.names, row)
	c.missing = slices.DeleteFunc(c.missing, func(m missingFieldError) bool {
		return hasField(row, m.field) || m.flag == textFlag && hasField(row, c.settings.TextField)
	})
}

func (c *columnCheck) satisfied() bool { return len(c.missing) == 0 }

func (c *columnCheck) err() error {
	if c.satisfied() {
		return nil
	}
	err := c.missing[0]
	err.present = c.names
	return flagError{&err}
}

const textFlag = "--text-field"

// A flagError is an error that the user can fix with a flag. It stops the command, even for a file in a folder.
type flagError struct{ error }

func flagErrorf(format string, args ...any) error { return flagError{fmt.Errorf(format, args...)} }

func (e flagError) Unwrap() error { return e.error }

type missingFieldError struct {
	field, flag string
	present     []string
	// onlyRows says that the input cannot be one document.
	onlyRows bool
}

func (e *missingFieldError) Error() string {
	message := fmt.Sprintf("the rows have no field %q; they have %s. Name the right one with %s", e.field, listNames(e.present), e.flag)
	if e.flag == textFlag {
		message += ", or give it '*' for the whole row"
	}
	if e.flag == textFlag && !e.onlyRows {
		message += ". If the whole file is one document, give " + wholeFlag
	}
	return message
}

// isOwnOutput reports whether an error is about rows that an earlier command printed.
func isOwnOutput(err error) bool {
	missing, ok := errors.AsType[*missingFieldError](err)
	return ok && len(missing.present) > 2 && (missing.present[0] == "id" || missing.present[0] == "batch" && missing.present[1] == "id") &&
		slices.Contains(missing.present, "status") &&
		(slices.Contains(missing.present, "record") || slices.Contains(missing.present, "reason") && slices.Contains(missing.present, "error") ||
			isOwnItems(missing.present))
}

// isOwnItems reports whether columns are those of a list's table in an export.
func isOwnItems(columns []string) bool {
	return slices.Contains(columns, "position") && slices.Contains(columns, "stamp") && slices.Contains(columns, "item_path")
}

// maxListed keeps a message short when names are data, or there are thousands.
const maxListed = 50

func appendNames(names []string, fields []field) []string {
	for _, f := range fields {
		if len(names) <= maxListed && !slices.Contains(names, f.name) {
			names = append(names, f.name)
		}
	}
	return names
}

func listNames(names []string) string {
	if len(names) == 0 {
		return "no fields"
	}
	quoted := make([]string, min(len(names), maxListed))
	for i := range quoted {
		quoted[i] = strconv.Quote(texts.TruncateBytes(names[i], 80, ""))
	}
	if len(names) > maxListed {
		quoted = append(quoted, "and more")
	}
	return strings.Join(quoted, ", ")
}
