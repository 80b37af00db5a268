package llm

// Image is a picture that a model is shown.
type Image struct {
	// MediaType is image/png, image/jpeg, image/gif or image/webp.
	MediaType string `json:"media_type,omitempty"`
	Data      []byte `json:"data,omitempty"`
	// Caption, if set, goes before the image and says what it is.
	Caption string `json:"-"`
}

// What providers count for an image: typically, and at most. The most is what
// gpt-4o-mini counts for one of eight tiles, rounded up.
const (
	TypicalImageTokens = 1500
	MostImageTokens    = 50_000
)
