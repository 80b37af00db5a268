package jobs

import (
	"encoding/json"
	"mime"
	"slices"
	"strings"

	"winnow/internal/llm"
	"winnow/internal/source/convert"
)

// withImagesType is the Content-Type of a body that holds a text and its images as JSON.
// Format version 1 queued scans in this form.
const withImagesType = "application/vnd.winnow.document+json"

// unknownType is what many libraries send for a file that they do not know.
const unknownType = "application/octet-stream"

var (
	utf8Names  = []string{"", "utf-8", "utf8", "us-ascii"}
	imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}
)

// classify decides by a body's type whether it is text, or a file to convert.
// A text type that could be either, such as HTML, is text unless the sender asks.
func (m *Message) classify(contentType string, askedToConvert, isUpload bool) *Fault {
	if contentType == "" || strings.EqualFold(contentType, unknownType) {
		// A body is text unless it cannot be. An object is a file, and is treated as one with no extension is.
		if isUpload {
			m.MediaType = convert.TypeOfNameless(m.Body)
		} else if !m.IsOwn {
			m.MediaType = convert.TypeOfContent(m.Body)
		}
		return nil
	}
	kind, parameters, err := mime.ParseMediaType(contentType)
	isText := strings.HasPrefix(kind, "text/") || strings.HasSuffix(kind, "json") || strings.HasSuffix(kind, "xml")
	switch charset := strings.ToLower(parameters["charset"]); {
	case err != nil:
		return unreadable("the header %s cannot be read: %v", headerContentType, err)
	case kind == withImagesType:
		return m.unpackImages()
	case convert.Reads(kind) && (askedToConvert || !isText):
		m.MediaType = contentType
	case !isText:
		return unreadable("documents of type %s cannot be read: send their text", kind)
	case !slices.Contains(utf8Names, charset):
		return unreadable("the charset is %s: send UTF-8", charset)
	}
	return nil
}

func (m *Message) unpackImages() *Fault {
	var document struct {
		Text   string      `json:"text"`
		Images []llm.Image `json:"images"`
	}
	if err := json.Unmarshal(m.Body, &document); err != nil {
		return unreadable("the body is not of type %s: %v", withImagesType, err)
	}
	for i, image := range document.Images {
		if !slices.Contains(imageTypes, image.MediaType) {
			return unreadable("image %d is of type %.60q: send PNG, JPEG, GIF or WebP", i+1, image.MediaType)
		}
		if len(image.Data) == 0 {
			return unreadable("image %d is empty", i+1)
		}
	}
	m.Body, m.Images = []byte(document.Text), document.Images
	return nil
}
