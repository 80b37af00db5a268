package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"mime"
	"slices"
	"strings"

	"winnow/internal/llm"
	"winnow/internal/source/convert"
)

// withImagesType is the Content-Type of a body that is a documentWithImages, as JSON.
const withImagesType = "application/vnd.winnow.document+json"

var (
	utf8Names  = []string{"", "utf-8", "utf8", "us-ascii"}
	imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}
)

type documentWithImages struct {
	Text   string      `json:"text"`
	Images []llm.Image `json:"images"`
}

// payload is the message's body as it travels.
func (m Message) payload() []byte {
	if len(m.Images) == 0 {
		return m.Body
	}
	encoded, _ := json.Marshal(documentWithImages{string(m.Body), m.Images}) // text and bytes always encode
	return encoded
}

// unpack turns a body of a given type into text and images. Text of any kind
// stays as it is, and so does a body that cannot be read.
func (m *Message) unpack(ctx context.Context, contentType string, maxTextBytes int) *Fault {
	if contentType == "" {
		return nil
	}
	kind, parameters, err := mime.ParseMediaType(contentType)
	switch {
	case err != nil:
		return unreadable("the header %s cannot be read: %v", headerContentType, err)
	case kind == withImagesType:
		return m.unpackImages()
	case strings.HasPrefix(kind, "text/"), strings.HasSuffix(kind, "json"), strings.HasSuffix(kind, "xml"):
		if charset := strings.ToLower(parameters["charset"]); !slices.Contains(utf8Names, charset) {
			return unreadable("the charset is %s: send UTF-8", charset)
		}
		return nil
	case !convert.Reads(kind):
		return unreadable("documents of type %s cannot be read: send their text", kind)
	}

	content, err := convert.Read(ctx, kind, m.Body, convert.Options{MaxTextBytes: maxTextBytes, SeesImages: true})
	if errors.Is(err, convert.ErrTooLong) {
		return &Fault{TooLong, err.Error()}
	} else if err != nil {
		return unreadable("%v", err)
	}
	m.Body = []byte(content.Text)
	for _, p := range content.Pictures {
		m.Images = append(m.Images, p.Image)
	}
	return nil
}

func (m *Message) unpackImages() *Fault {
	var document documentWithImages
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
