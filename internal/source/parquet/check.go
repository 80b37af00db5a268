package parquet

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// checkEnds says why content does not start and end as a whole Parquet file does.
func checkEnds(content io.ReaderAt, size int64) error {
	var first [len(magic)]byte
	var last [4 + len(magic)]byte // the footer's length, and the magic
	footerEnd := size - int64(len(last))
	_, _ = content.ReadAt(first[:], 0) // the caller knows of a failure to read
	_, _ = content.ReadAt(last[:], max(footerEnd, int64(len(first))))
	footerStart := footerEnd - int64(binary.LittleEndian.Uint32(last[:]))
	switch {
	case size == 0:
		return errors.New("the file is empty")
	case string(first[:]) == encryptedMagic:
		return errEncrypted
	case string(first[:]) != magic:
		return errors.New("the content is not Parquet: give the file its usual extension, or name that with --format")
	case string(last[4:]) != magic:
		return errors.New("the Parquet file is cut short, or is still being written")
	case footerStart < 0:
		return damaged("its footer is longer than the file")
	}
	// The library makes room for each list of the footer by its stated length, which may be more than there is memory.
	footer := io.NewSectionReader(content, footerStart, footerEnd-footerStart)
	if err := newDecoder(bufio.NewReaderSize(footer, readSize)).Decode(&struct{}{}); err != nil {
		return damaged(err)
	}
	return nil
}

func newDecoder(r *bufio.Reader) *thrift.Decoder {
	return thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(r))
}

// checkSupported says what keeps a column from being read.
func (f *File) checkSupported(c Column) error {
	if c.node == nil {
		return nil
	}
	if c.node.hasVariant {
		return errors.New("is of the type VARIANT, which is not supported: write it as JSON, or leave it out with --meta-field")
	}
	for _, group := range f.file.Metadata().RowGroups {
		for _, chunk := range group.Columns[c.node.firstLeaf:c.node.endLeaf] {
			if codec := chunk.MetaData.Codec; codec == format.LZO || codec == format.Lz4 {
				return fmt.Errorf("is compressed with Hadoop's %v, which is not supported: write the file with Snappy or Zstandard", codec)
			}
			if chunk.FilePath != "" {
				return fmt.Errorf("is stored in another file, %q: name that one", chunk.FilePath)
			}
		}
	}
	return nil
}

// checkLZ4 unpacks a column's pages if they are LZ4. Given a damaged one,
// the library doubles its buffer until the process has no memory left.
func checkLZ4(content io.ReaderAt, chunk *format.ColumnMetaData) error {
	if chunk.Codec != format.Lz4Raw {
		return nil
	}
	pages := bufio.NewReaderSize(io.NewSectionReader(content, cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset), chunk.TotalCompressedSize), readSize)
	headers := newDecoder(pages)
	for {
		var header format.PageHeader
		if err := headers.Decode(&header); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		packed := make([]byte, header.CompressedPageSize)
		if _, err := io.ReadFull(pages, packed); err != nil {
			return err
		}
		if v2 := header.DataPageHeaderV2; header.Type == format.DataPageV2 {
			if v2.V.IsCompressed.Valid && !v2.V.IsCompressed.V {
				continue
			}
			packed = packed[v2.V.RepetitionLevelsByteLength+v2.V.DefinitionLevelsByteLength:]
		}
		if _, err := lz4.UncompressBlock(packed, make([]byte, header.UncompressedPageSize)); err != nil {
			return err
		}
	}
}
