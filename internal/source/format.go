package source

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"winnow/internal/source/convert"
)

// An opener reads only the start of the content, and leaves the rest to the items
// that it returns. Its error stops the command if the file was named directly or
// a flag would fix it. Any other error, and any *problem, rejects only this file.
type opener func(f *file, content io.Reader, s *settings) (items, error)

// A format is one kind of file.
type format struct {
	open opener
	// rows says that the file holds rows, whose fields are checked before anything is sent.
	rows bool
	kind string // as in Document.Kind
	// unpacked is the format of what a compressed file holds.
	unpacked *format
}

// formatOf chooses by a file's extension. It is the one place that lists the formats.
func formatOf(name string) format {
	if mediaType := convert.TypeOf(name); mediaType != "" && mediaType != convert.Workbook {
		return converted(mediaType)
	}
	if strings.HasSuffix(name, ".json") && tableLog.MatchString(filepath.ToSlash(name)) {
		return format{kind: otherKind, open: refuseTableLog, rows: true}
	}
	switch ext := strings.ToLower(filepath.Ext(name)); ext {
	case ".jsonl", ".ndjson", ".jsonlines", ".ldjson":
		return format{kind: "JSON", open: openJSONRows, rows: true}
	case ".json":
		return format{kind: "JSON", open: openJSON, rows: true}
	case ".csv":
		return delimited("CSV", ",")
	case ".tsv", ".tab":
		return delimited("TSV", "\t")
	case ".psv":
		return delimited("CSV", "|")
	case ".xlsx", ".xlsm":
		return format{kind: "xlsx", open: openWorkbook, rows: true}
	case ".md", ".markdown":
		return format{kind: "Markdown", open: openText}
	case ".parquet", ".parq", ".pq":
		return format{kind: parquetKind, open: openParquet, rows: true}
	case ".gz":
		name = name[:len(name)-len(ext)]
		if strings.EqualFold(filepath.Ext(name), ext) {
			return unsupported("a file that is compressed twice is not supported: unpack it")
		}
		inner := formatOf(name)
		if inner.kind == parquetKind {
			return gzippedParquet(inner)
		}
		return gzipped(inner)
	case ".avro", ".orc", ".arrow", ".feather":
		return unsupportedRows("rows in " + ext + " files are not supported: convert the file to Parquet, JSON Lines or CSV")
	case ".bz2", ".xz", ".zst":
		if formatOf(name[:len(name)-len(ext)]).rows {
			return unsupportedRows(ext + " files are not supported: unpack the file, or pipe it to the input -")
		}
		return unsupported(ext + " files are not supported: unpack it")
	case ".zip": // one that is a file of its own is walked as a folder
		return unsupported("a zip archive is read only as a file whose name ends in .zip")
	case ".tar", ".tgz", ".7z", ".rar":
		return unsupported("archives other than zip are not supported: unpack it")
	case ".xls", ".xlsb", ".ods", ".numbers":
		return unsupported(ext + " files are not supported: save it as .xlsx or CSV")
	case ".doc", ".odt", ".rtf", ".pages", ".epub", ".ps":
		return unsupported(ext + " files are not supported: save it as .docx or PDF")
	case ".ppt", ".pps", ".odp":
		return unsupported(ext + " files are not supported: save it as .pptx or PDF")
	case ".mht", ".mhtml", ".msg", ".mbox":
		return unsupported(ext + " files are not supported: save each page as .html, or each message as .eml")
	case ".heic", ".heif", ".avif", ".svg":
		return unsupported(ext + " images are not supported: save it as PNG or JPEG")
	default:
		return format{kind: "text", open: openTextOrRows}
	}
}

// isFormat reports whether an extension, with no dot, names a format that is read.
func isFormat(ext string) bool {
	kind := formatOf("." + ext).kind
	return kind != otherKind && (kind != "text" || slices.Contains([]string{"txt", "txt.gz", "gz"}, strings.ToLower(ext)))
}

const otherKind = "other"

// unsupportedRows is a format of rows that we cannot read. It stops the command, because one reject would hide many lost rows.
func unsupportedRows(why string) format {
	return format{kind: otherKind, open: func(*file, io.Reader, *settings) (items, error) { return nil, errors.New(why) }}
}

// unsupported is a format whose every file is one unreadable document.
func unsupported(why string) format {
	return format{kind: otherKind, open: func(f *file, content io.Reader, s *settings) (items, error) {
		return func(yield func(item, error) bool) {
			raw, _ := readUpTo(content, f.rejectBytes(s), f.size) // it is refused either way
			yield(item{raw: raw, problem: unreadable("%s", why)}, nil)
		}, nil
	}}
}
