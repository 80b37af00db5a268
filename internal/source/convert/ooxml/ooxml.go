// Package ooxml opens the archives that Word, Excel and PowerPoint files are.
package ooxml

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"winnow/internal/source/convert/limit"
)

// Open opens an Office file. kind is its usual extension.
func Open(data []byte, kind string) (*zip.Reader, error) {
	// Office keeps an encrypted file in the container of its old formats.
	if bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) {
		return nil, fmt.Errorf("the file is encrypted, or in an old format: save it as %s with no password", kind)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no path is ever opened
		return nil, fmt.Errorf("the file is damaged, or is not %s: %w", kind, err)
	}
	return archive, nil
}

// CheckUnpacked goes by the sizes that parts declare, to which package zip holds them.
func CheckUnpacked(parts []*zip.File, most int64) error {
	left := uint64(most)
	for _, part := range parts {
		if part.UncompressedSize64 > left {
			return limit.Errorf("the file unpacks to more than the limit of %s", limit.Size(most))
		}
		left -= part.UncompressedSize64
	}
	return nil
}

// Walk calls visit with each token of a part, none of which may be longer than maxToken bytes.
func Walk(part *zip.File, maxToken int64, visit func(token xml.Token, depth int) error) error {
	const maxDepth, readAhead = 1000, 8 << 10
	content, err := part.Open()
	if err != nil {
		return damagedPart(part, err)
	}
	defer content.Close()
	limited := &io.LimitedReader{R: content}
	decoder := xml.NewDecoder(limited)
	decoder.CharsetReader = charset.NewReaderLabel
	for depth := 0; depth <= maxDepth; {
		limited.N = maxToken + readAhead
		token, err := decoder.Token()
		switch {
		case limited.N == 0:
			return limit.Errorf("a text in the file is longer than the limit of %s", limit.Size(maxToken))
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return damagedPart(part, err)
		}
		if _, starts := token.(xml.StartElement); starts {
			depth++
		}
		if err := visit(token, depth); err != nil {
			return err
		}
		if _, ends := token.(xml.EndElement); ends {
			depth--
		}
	}
	return damagedPart(part, errors.New("it is nested too deeply"))
}

// PartsNamed returns the parts that match each pattern in turn, with image2 before image10.
func PartsNamed(archive *zip.Reader, patterns ...string) (parts []*zip.File) {
	for _, pattern := range patterns {
		start := len(parts)
		for _, part := range archive.File {
			if matches, _ := path.Match(pattern, strings.ReplaceAll(part.Name, `\`, "/")); matches && part.UncompressedSize64 > 0 {
				parts = append(parts, part)
			}
		}
		slices.SortFunc(parts[start:], func(a, b *zip.File) int {
			x, y := strings.TrimSuffix(a.Name, path.Ext(a.Name)), strings.TrimSuffix(b.Name, path.Ext(b.Name))
			return cmp.Or(len(x)-len(y), strings.Compare(x, y))
		})
	}
	return parts
}

// Attribute returns the value of an attribute in any namespace, or "".
func Attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// MaxUnpacked is how far the markup of a file may unpack. It is many times the file's text.
func MaxUnpacked(maxTextBytes int) int64 {
	const markupPerText, least = 8, 16 << 20
	return max(markupPerText*min(int64(maxTextBytes), 1<<40), least)
}

func damagedPart(part *zip.File, err error) error {
	return fmt.Errorf("the file is damaged: %s: %w", part.Name, err)
}
