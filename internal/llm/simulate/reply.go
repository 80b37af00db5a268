package simulate

import (
	"encoding/json"
	"math/rand/v2"
	"strings"

	"winnow/internal/task/schema"
)

// wrapping is what a request expects around the record.
type wrapping int

const (
	bare     wrapping = iota
	object            // the mode json_object, which allows no array at the root
	envelope          // Winnow's schema for the modes json_schema and tool
	wrappings
)

// reply is what the model says, as text and as a JSON string.
type reply struct{ text, quoted string }

func newReply(text string) reply { return reply{text, quote(text)} }

func (r reply) tokens() int { return tokensIn(len(r.text)) }

func (w wrapping) around(record string) reply {
	switch {
	case w == envelope:
		return newReply(`{"` + schema.RecordKey + `":` + record + `}`)
	case w == object && strings.HasPrefix(record, "["):
		return newReply(`{"` + schema.RecordKey + `":` + record + `}`)
	default:
		return newReply(record)
	}
}

// garbled spoils a reply beyond repair, so that it costs a re-ask.
func (r reply) garbled(random *rand.Rand) reply {
	if random.IntN(2) == 0 {
		return newReply("I am a stand-in, and this reply is malformed on purpose.")
	}
	// Stopping before anything has closed leaves no whole value to be found.
	end := min(strings.IndexAny(r.text, "}]"), len(r.text)/2)
	return newReply(strings.ToValidUTF8(r.text[:end], ""))
}

func quote(text string) string { return encode(text) }

// encode is for strings and decoded JSON, which cannot fail.
func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// decode keeps the spelling of numbers. It returns nil for what is not JSON.
func decode(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return nil
	}
	return value
}
