package convert

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
)

// openArchive opens an Office file. kind is its usual extension.
func openArchive(data []byte, kind string) (*zip.Reader, error) {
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

// checkUnpacked goes by the sizes that parts declare, to which package zip holds them.
func checkUnpacked(parts []*zip.File, limit int64) error {
	left := uint64(limit)
	for _, part := range parts {
		if part.UncompressedSize64 > left {
			return tooLong("the file unpacks to more than the limit of %s", size(limit))
		}
		left -= part.UncompressedSize64
	}
	return nil
}

// walkXML calls visit with each token of a part, none of which may be longer than maxToken bytes.
func walkXML(part *zip.File, maxToken int64, visit func(token xml.Token, depth int) error) error {
	const maxDepth, readAhead = 1000, 8 << 10
	content, err := part.Open()
	if err != nil {
		return damagedPart(part, err)
	}
	defer content.Close()
	limited := &io.LimitedReader{R: content}
	decoder := xml.NewDecoder(limited)
	for depth := 0; depth <= maxDepth; {
		limited.N = maxToken + readAhead
		token, err := decoder.Token()
		switch {
		case limited.N == 0:
			return tooLong("a text in the file is longer than the limit of %s", size(maxToken))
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

func damagedPart(part *zip.File, err error) error {
	return fmt.Errorf("the file is damaged: %s: %w", part.Name, err)
}
