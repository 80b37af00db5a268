package llm

// Image is a picture that a model is shown.
type Image struct {
	// MediaType is image/png, image/jpeg, image/gif or image/webp.
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// What providers count for an image: typically, and at most. The most is what
// gpt-4o-mini counts for one of eight tiles, rounded up.
const (
	TypicalImageTokens = 1500
	MostImageTokens    = 50_000
)
