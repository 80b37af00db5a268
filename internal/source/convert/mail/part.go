package mail

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/jhillyerd/enmime/v2"
	"github.com/jhillyerd/enmime/v2/mediatype"

	"winnow/internal/source/convert/raster"
)

// A part is one MIME part, with its transfer encoding undone.
type part struct{ *enmime.Part }

func (p part) children() (parts []part) {
	for child := p.FirstChild; child != nil; child = child.NextSibling {
		parts = append(parts, part{child})
	}
	return parts
}

func (p part) mediaType() string { return cmp.Or(p.ContentType, "text/plain") }

func (p part) parameters() map[string]string {
	_, parameters, _, _ := mediatype.Parse(p.Header.Get("Content-Type"))
	return parameters
}

// isConverted reports whether the parser has dealt with the part's charset.
func (p part) isConverted() bool { return strings.HasPrefix(p.ContentType, "text/") }

// file returns the part's content. encoding is that of text which declares none.
func (p part) file(encoding string) file {
	f := file{name: strings.ToValidUTF8(p.FileName, "\ufffd"), mediaType: p.mediaType(), data: p.Content, damage: p.damage()}
	if !p.isConverted() {
		f.encoding = cmp.Or(p.Charset, encoding)
	}
	return f
}

// damage says why some of the part's content is missing, or returns nil.
func (p part) damage() error {
	// The parser puts U+FFFD in place of bytes that are not valid in the declared charset.
	if p.isConverted() && !strings.Contains(strings.ToLower(p.Charset), "utf") && bytes.Contains(p.Content, []byte("\ufffd")) {
		return fmt.Errorf("the text is not valid %.50s", p.Charset)
	}
	for _, problem := range p.Errors {
		switch problem.Name {
		case enmime.ErrorMissingBoundary:
			return errors.New("the e-mail is damaged or cut short: its last part has no end")
		case enmime.ErrorMalformedBase64, enmime.ErrorContentEncoding:
			if !strings.Contains(strings.ToLower(p.Header.Get("Content-Transfer-Encoding")), "bit") { // such as 8-bit, which needs no decoding
				return fmt.Errorf("its content is damaged: %.200s", strings.ToValidUTF8(problem.Detail, ""))
			}
		}
	}
	return nil
}

func (p part) isInline() bool {
	return p.Disposition == "inline" || p.Disposition == "" && p.ContentID != ""
}

func (p part) isBody() bool {
	return p.Disposition != "attachment" && p.FileName == "" && (p.mediaType() == "text/plain" || p.ContentType == "text/html")
}

// isRich reports whether a version of the body is HTML, alone or with its pictures.
func (p part) isRich() bool { return p.FirstChild != nil || p.ContentType == "text/html" }

func (p part) isPicture() bool {
	return strings.HasPrefix(p.ContentType, "image/") && p.ContentType != "image/tiff" || isOneImage(p.Content)
}

// isOneImage is false for a TIFF file, which may have pages.
func isOneImage(data []byte) bool {
	return strings.HasPrefix(http.DetectContentType(data), "image/") && raster.Size(data).X > 0
}

// pictures returns those in a message by the addresses that its body can use.
func (p part) pictures() map[string]part {
	found := map[string]part{}
	for _, picture := range p.DepthMatchAll(func(each *enmime.Part) bool { return part{each}.isPicture() && part{each}.damage() == nil }) {
		found[addressKey("cid:"+picture.ContentID)] = part{picture}
		found[addressKey(picture.Header.Get("Content-Location"))] = part{picture}
	}
	delete(found, "")
	return found
}

// addressKey unescapes an address as the parser does a Content-ID.
func addressKey(address string) string {
	unescaped, _ := url.QueryUnescape(address)
	return strings.ToLower(cmp.Or(unescaped, address))
}
