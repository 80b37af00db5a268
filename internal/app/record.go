package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"winnow/internal/jsonvalue"
	"winnow/internal/source"
)

// recordOf returns the record of a JSON line: an object, a list, null, or nil if there is none.
func recordOf(row source.Row) (record json.RawMessage, err error) {
	for _, m := range jsonvalue.Members(row.Fields) {
		if !strings.EqualFold(strings.TrimSpace(m.Name), "record") {
			continue
		} else if record != nil {
			return nil, errors.New(`the row has "record" twice; keep one`)
		}
		record = m.Value
	}
	switch kind := jsonvalue.KindOf(record); {
	case kind == jsonvalue.Null:
		return record, nil
	case kind != jsonvalue.Object && kind != jsonvalue.Array:
		return nil, fmt.Errorf(`"record" must be an object or a list, not in quotes; found %.40s`, record)
	}
	strict := jsontext.Value(record).Clone()
	if err := strict.Compact(jsontext.AllowDuplicateNames(false)); errors.Is(err, jsontext.ErrDuplicateName) {
		return nil, errors.New("the record has a field twice; keep one")
	}
	return record, nil
}
