// Package parquet reads the rows of a Parquet file as JSON objects, with one page of each column in memory.
package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	// readSize is the size of the buffer of each column that is read.
	readSize = 256 << 10
)

var errEncrypted = errors.New("the Parquet file is encrypted: write a copy that is not")

// StartBytes is how much of a file [Starts] needs.
const StartBytes = len(magic) + 1

// Starts reports whether a file that starts so is Parquet. No text has the control character that follows the magic.
func Starts(start []byte) bool { return string(start) == magic+"\x15" }

// A File is a Parquet file whose footer has been read.
type File struct {
	// Columns are the fields of each row, in order.
	Columns []Column

	content io.ReaderAt
	file    *parquet.File
}

// A Column is a field of each row.
type Column struct {
	Name string
	// IsBinary says that it holds bytes. They are a string: themselves if they are text, or else \x and hexadecimal digits.
	IsBinary bool
	// IsRowNumber says that it is the unnamed index that pandas keeps when rows have been filtered or sorted.
	IsRowNumber bool

	// node is where the values are stored. Without one, computed gives them.
	node     *node
	computed func(dst []byte, row int64) []byte
}

// Open reads the file's footer.
func Open(content io.ReaderAt, size int64) (_ *File, err error) {
	defer recoverDamage(&err)
	if err := checkEnds(content, size); err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(content, size, parquet.SkipMagicBytes(true), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true),
		parquet.ReadBufferSize(readSize), parquet.WithDecryption(noKeys{}))
	if errors.Is(err, errEncrypted) {
		return nil, errEncrypted
	} else if err != nil {
		return nil, damaged(err)
	}
	f := &File{content: content, file: file}
	for _, n := range newTree(file).children {
		f.Columns = append(f.Columns, Column{Name: n.name, IsBinary: n.isBinary && !n.repeated, node: n})
	}
	if description, ok := file.Lookup("pandas"); ok {
		f.Columns = withPandasIndex(f.Columns, description, file.NumRows())
	}
	return f, nil
}

// NumRows is how many rows the file says that it has.
func (f *File) NumRows() int64 { return f.file.NumRows() }

// AddConstant adds a column that has the same JSON value in every row, unless the file has one of that name.
func (f *File) AddConstant(name string, value []byte) {
	if !slices.ContainsFunc(f.Columns, func(c Column) bool { return c.Name == name }) {
		f.Columns = append(f.Columns, Column{Name: name, computed: func(dst []byte, _ int64) []byte { return append(dst, value...) }})
	}
}

// noKeys makes the library say that a file with a plain footer is encrypted.
type noKeys struct{}

func (noKeys) FooterKey([]byte) ([]byte, error)           { return nil, errEncrypted }
func (noKeys) ColumnKey([]string, []byte) ([]byte, error) { return nil, errEncrypted }

func damaged(cause any) error { return fmt.Errorf("the Parquet file is damaged: %v", cause) }

// recoverDamage is deferred around calls of the library, which panics on some damage.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(cause)
	}
}
