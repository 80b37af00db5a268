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

func newReply(text string) reply { return reply{text, encode(text)} }

func (r reply) tokens() int { return tokensIn(len(r.text)) }

func (w wrapping) around(record string) reply {
	if w == envelope || w == object && strings.HasPrefix(record, "[") {
		record = `{"` + schema.RecordKey + `":` + record + `}`
	}
	return newReply(record)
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

// encode is for strings and decoded JSON, which cannot fail.
func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
