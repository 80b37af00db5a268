package mail

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"path"
	"slices"
	"strings"

	"winnow/internal/source/convert/draft"

	"github.com/jhillyerd/enmime/v2"
	"github.com/jhillyerd/enmime/v2/mediatype"
)

const maxMailParts = 1000

// undeclared stands for the charset of a part that does not really give one. The parser
// knows no such charset, so it leaves the bytes alone instead of guessing.
const undeclared = "undeclared"

var mailParser = enmime.NewParser(
	enmime.MaxMIMEParts(maxMailParts),
	enmime.DisableCharacterDetection(true),
	enmime.SetCustomParseMediaType(func(header string) (string, map[string]string, []string, error) {
		name, parameters, invalid, err := mediatype.Parse(header)
		// Mail programs say us-ascii of much that is UTF-8, and utf-16 leaves the order of bytes to the mark.
		if parameters != nil && slices.Contains([]string{"", "us-ascii", "utf-16"}, strings.ToLower(parameters["charset"])) {
			parameters["charset"] = undeclared
		}
		return name, parameters, invalid, err
	}),
)

// A mailPart is one MIME part, with its transfer encoding undone.
type mailPart struct{ *enmime.Part }

func (p mailPart) children() (parts []mailPart) {
	for child := p.FirstChild; child != nil; child = child.NextSibling {
		parts = append(parts, mailPart{child})
	}
	return parts
}

func (p mailPart) name() string      { return strings.ToValidUTF8(p.FileName, "\ufffd") }
func (p mailPart) mediaType() string { return cmp.Or(p.ContentType, "text/plain") }

// isConverted reports whether the parser has converted Content to UTF-8.
func (p mailPart) isConverted() bool {
	return strings.HasPrefix(p.ContentType, "text/") && p.Charset != undeclared
}

// encoding returns the encoding of Content.
func (p mailPart) encoding(otherwise string) string {
	switch {
	case p.isConverted():
		return "utf-8"
	case p.Charset == undeclared:
		return otherwise
	default:
		return cmp.Or(p.Charset, otherwise)
	}
}

// damage says why some of the part's content is missing, or returns nil.
func (p mailPart) damage() error {
	// The parser puts U+FFFD in place of bytes that are not valid in the declared charset.
	if p.isConverted() && !strings.Contains(strings.ToLower(p.Charset), "utf") && bytes.Contains(p.Content, []byte("\ufffd")) {
		return fmt.Errorf("the text is not valid %.50s, which it declares", p.Charset)
	}
	for _, problem := range p.Errors {
		switch problem.Name {
		case enmime.ErrorMissingBoundary:
			return errors.New("the e-mail is damaged or cut short: its last part has no end")
		case enmime.ErrorMalformedBase64, enmime.ErrorContentEncoding:
			return fmt.Errorf("its content is damaged: %.200s", strings.ToValidUTF8(problem.Detail, ""))
		}
	}
	return nil
}

func (p mailPart) isInline() bool {
	return p.Disposition == "inline" || p.Disposition == "" && p.ContentID != ""
}

func (p mailPart) isBody() bool {
	return p.Disposition != "attachment" && p.FileName == "" && (p.mediaType() == "text/plain" || p.ContentType == "text/html")
}

// isRich reports whether a version of the body is HTML, alone or with its pictures.
func (p mailPart) isRich() bool {
	return p.FirstChild != nil || p.ContentType == "text/html" && len(bytes.TrimSpace(p.Content)) > 0
}

func (p mailPart) hasExtension(extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(p.FileName)))
}

// decodeHeader reads words such as =?gb2312?B?…?=, and takes the rest to be in encoding.
func decodeHeader(value, encoding string) (string, error) {
	plain, err := draft.Decode([]byte(value), encoding)
	if err != nil {
		return "", err
	}
	// Mail programs split long words even inside a character, so a word that is not valid waits for the next.
	const maxSplitWord = 1000
	var pending []byte
	var invalid error
	words := mime.WordDecoder{CharsetReader: func(encoding string, word io.Reader) (io.Reader, error) {
		data, err := io.ReadAll(word)
		if pending = append(pending, data...); len(pending) > len(data)+maxSplitWord {
			return nil, invalid
		}
		var text []byte
		if text, invalid = draft.Decode(pending, encoding); invalid != nil {
			return strings.NewReader(""), err
		}
		pending = nil
		return bytes.NewReader(text), err
	}}
	text, err := words.DecodeHeader(string(plain))
	return strings.ToValidUTF8(text, "\ufffd"), cmp.Or(err, invalid)
}
