package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// Rows reads some columns of a file, row by row. It is to be closed.
type Rows struct {
	file     *File
	columns  []Column
	maxBytes int

	groups      []parquet.RowGroup // those not yet begun
	leftInGroup int64
	leaves      map[int]*leaf // by their index in the file
	count       int64

	row []byte
	err error
}

// Rows reads the given columns, and no others. A row that is longer than maxBytes is cut somewhere after that.
func (f *File) Rows(columns []Column, maxBytes int) (*Rows, error) {
	for _, c := range columns {
		if err := f.checkSupported(c); err != nil {
			return nil, fmt.Errorf("the column %q %w", c.Name, err)
		}
	}
	return &Rows{file: f, columns: columns, maxBytes: maxBytes, groups: f.file.RowGroups(), leaves: map[int]*leaf{}}, nil
}

// Next returns the next row, which is valid until the next call, or io.EOF. Its strings may not be UTF-8.
func (r *Rows) Next() (_ []byte, err error) {
	defer recoverDamage(&err)
	for r.leftInGroup <= 0 {
		if err := r.nextGroup(); err != nil {
			return nil, err
		}
	}
	r.row = append(r.row[:0], '{')
	for i, c := range r.columns {
		if r.appendName(i, c.Name); c.node != nil {
			r.appendField(c.node)
		} else {
			r.row = c.computed(r.row, r.count)
		}
	}
	if r.err != nil {
		return nil, damaged(r.err)
	}
	r.leftInGroup--
	r.count++
	r.row = append(r.row, '}')
	return r.row, nil
}

func (r *Rows) nextGroup() error {
	for _, l := range r.leaves {
		if _, err := l.peek(); !errors.Is(err, io.EOF) {
			return damaged("a column has more values than the file has rows")
		}
	}
	r.Close()
	if len(r.groups) == 0 {
		return io.EOF
	}
	group := r.groups[0]
	r.groups, r.leftInGroup = r.groups[1:], group.NumRows()
	for _, c := range r.columns {
		if c.node == nil || r.leftInGroup <= 0 {
			continue
		}
		for i := c.node.firstLeaf; i < c.node.endLeaf; i++ {
			metadata := r.file.file.Metadata().RowGroups
			if err := checkLZ4(r.file.content, &metadata[len(metadata)-len(r.groups)-1].Columns[i].MetaData); err != nil {
				return damaged(err)
			}
			r.leaves[i] = &leaf{reader: parquet.NewColumnChunkValueReader(group.ColumnChunks()[i])}
		}
	}
	return nil
}

// Close gives the pages back to the library.
func (r *Rows) Close() {
	for _, l := range r.leaves {
		_ = l.reader.Close() // it was only read
	}
	clear(r.leaves)
}

func (r *Rows) appendName(index int, name string) {
	if index > 0 {
		r.row = append(r.row, ',')
	}
	r.row = append(appendString(r.row, []byte(name)), ':')
}

// appendField appends all that a node has at this place of the row: null, one value, or a list or map of them.
func (r *Rows) appendField(n *node) {
	if len(r.row) > r.maxBytes {
		r.row = r.row[:r.maxBytes+1] // the rest must still be read, to reach the next row
	}
	switch {
	case n.firstLeaf == n.endLeaf, !n.repeated && n.optional && r.skipsAbsent(n):
		r.row = append(r.row, "null"...)
	case !n.repeated:
		r.appendValue(n)
	case n.shape == entry:
		r.appendRepeated(n, '{', '}')
	default:
		r.appendRepeated(n, '[', ']')
	}
}

func (r *Rows) appendRepeated(n *node, open, end byte) {
	r.row = append(r.row, open)
	for more := !r.skipsAbsent(n); more && r.err == nil; {
		r.appendValue(n)
		next, err := r.leaves[n.firstLeaf].peek()
		if more = err == nil && next.RepetitionLevel() == n.repetition; more {
			r.row = append(r.row[:min(len(r.row), r.maxBytes+1)], ',')
		} else if err != nil && !errors.Is(err, io.EOF) {
			r.err = err
		}
	}
	r.row = append(r.row, end)
}

func (r *Rows) appendValue(n *node) {
	switch n.shape {
	case scalar:
		if v, ok := r.take(n.firstLeaf); ok {
			r.row = n.appendScalar(r.row, v)
		}
	case wrapper:
		r.appendField(n.children[0])
	case object:
		r.row = append(r.row, '{')
		for i, child := range n.children {
			r.appendName(i, child.name)
			r.appendField(child)
		}
		r.row = append(r.row, '}')
	case entry:
		start := len(r.row)
		if r.appendField(n.children[0]); start < len(r.row) && r.row[start] != '"' { // JSON has no other keys
			r.row = appendString(r.row[:start], slices.Clone(r.row[start:]))
		}
		r.row = append(r.row, ':')
		r.appendField(n.children[1])
	}
}

// skipsAbsent reports whether the row lacks a node here. If so, it takes the value that says so from each column below it.
func (r *Rows) skipsAbsent(n *node) bool {
	if next, err := r.leaves[n.firstLeaf].peek(); err == nil && next.DefinitionLevel() >= n.definition {
		return false
	}
	for i := n.firstLeaf; i < n.endLeaf; i++ {
		r.take(i)
	}
	return true
}

func (r *Rows) take(index int) (parquet.Value, bool) {
	l := r.leaves[index]
	v, err := l.peek()
	switch {
	case errors.Is(err, io.EOF):
		r.err = errors.New("a column has fewer values than the file has rows")
	case err != nil:
		r.err = err
	default:
		l.unread = l.unread[1:]
	}
	return v, err == nil
}

// A leaf is the values of one stored column in one row group.
type leaf struct {
	reader parquet.ColumnChunkValueReader
	buffer [128]parquet.Value
	unread []parquet.Value
	err    error
}

// peek returns the next value. It may release the bytes of those before it.
func (l *leaf) peek() (parquet.Value, error) {
	if len(l.unread) == 0 && l.err == nil {
		var n int
		n, l.err = l.reader.ReadValues(l.buffer[:])
		l.unread = l.buffer[:n]
	}
	if len(l.unread) == 0 {
		return parquet.Value{}, l.err
	}
	return l.unread[0], nil
}
