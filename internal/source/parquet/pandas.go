package parquet

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// A rangeIndex is an index of evenly spaced numbers, which pandas describes and does not store.
type rangeIndex struct {
	Name              string
	Start, Stop, Step int64
}

// withPandasIndex puts a data frame's index before its columns, as pandas does in a text file.
func withPandasIndex(columns []Column, description string, rows int64) []Column {
	var frame struct {
		Index []json.RawMessage `json:"index_columns"`
	}
	_ = json.Unmarshal([]byte(description), &frame) // the columns can be read without it
	var index []Column
	for _, level := range frame.Index {
		var r rangeIndex
		isStored := json.Unmarshal(level, &r.Name) == nil
		if !isStored {
			_ = json.Unmarshal(level, &r)
		}
		switch at := slices.IndexFunc(columns, func(c Column) bool { return c.Name == r.Name }); {
		case isStored && at >= 0:
			stored := columns[at]
			stored.IsRowNumber = stored.node.isInteger && strings.HasPrefix(stored.Name, "__index_level_")
			index, columns = append(index, stored), slices.Delete(columns, at, at+1)
		case at < 0 && r.Name != "" && r.fits(rows):
			index = append(index, Column{Name: r.Name, computed: r.appendValue})
		}
	}
	return append(index, columns...)
}

// fits is false for a file that has only a part of the frame's rows, and the description of the whole.
func (r rangeIndex) fits(rows int64) bool {
	last, next := r.Start+(rows-1)*r.Step, r.Start+rows*r.Step
	return last < r.Stop && r.Stop <= next || next <= r.Stop && r.Stop < last
}

func (r rangeIndex) appendValue(dst []byte, row int64) []byte {
	return strconv.AppendInt(dst, r.Start+row*r.Step, 10)
}
