package store

import (
	"encoding/json"
	"math"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"

	"winnow/internal/store/internal/db"
)

// Go's strings hold things that Postgres refuses. Everything that a user, a
// model or a provider wrote passes through this file or [db.Text] on its way in.

// textOrNull is the value for a text column.
func textOrNull(s string) any {
	if s == "" {
		return nil
	}
	return db.Text(s)
}

// rawIfAltered is the value for a column that keeps what [db.Text] would lose.
func rawIfAltered(s string) any {
	if db.Text(s) == s {
		return nil
	}
	return []byte(s)
}

// jsonEscape matches a surrogate pair or else any one escape, so that it never
// starts in the middle of an escaped backslash.
var jsonEscape = regexp.MustCompile(`(?i)\\(ud[89ab]..\\ud[c-f]..|u....|.)`)

// jsonOrNull is the value for a json column.
func jsonOrNull(value []byte) any {
	if len(value) == 0 {
		return nil
	}
	return storableJSON(value)
}

// storableJSON makes JSON valid as jsonb too, which has no place for NUL or half a surrogate pair.
func storableJSON(value []byte) string {
	text := db.Text(string(value))
	if !strings.Contains(text, `\u`) {
		return text
	}
	return jsonEscape.ReplaceAllStringFunc(text, func(escape string) string {
		if code := strings.ToLower(escape); len(code) == len(`\u0000`) && (code == `\u0000` || code >= `\ud800` && code <= `\udfff`) {
			return `\ufffd`
		}
		return escape
	})
}

// encodeList returns a list as JSON, or nil if it is empty.
func encodeList[T any](list []T) []byte {
	if len(list) == 0 {
		return nil
	}
	encoded, err := json.Marshal(list)
	if err != nil {
		panic(err) // the lists hold plain structs
	}
	return encoded
}

// integer is the value for an integer column. A provider may report any number,
// and one that the driver cannot send would keep its job from ever being stored.
func integer[T int | int64](n T) int32 { return int32(min(max(n, 0), math.MaxInt32)) }

// moneyOrNull is the value for a text parameter that the statement casts to numeric.
func moneyOrNull(amount decimal.NullDecimal) any {
	if !amount.Valid {
		return nil
	}
	return amount.Decimal.String()
}

// columns turns rows into one array for each column: the arguments of an unnest.
func columns[T any](items []T, row func(T) []any) []any {
	var cells [][]any
	for i, item := range items {
		values := row(item)
		if cells == nil {
			cells = make([][]any, len(values))
			for c := range cells {
				cells[c] = make([]any, len(items))
			}
		}
		for c, value := range values {
			cells[c][i] = value
		}
	}
	arrays := make([]any, len(cells))
	for c := range cells {
		arrays[c] = pgtype.FlatArray[any](cells[c]) // pgx reads a plain slice by reflection
	}
	return arrays
}
