package simulate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"winnow/internal/llm"
	"winnow/internal/task/schema"
)

// request is what the stand-in needs of a chat completion request.
type request struct {
	// Messages are decoded only when the reply depends on them.
	Messages       jsontext.Value `json:"messages"`
	Stream         bool           `json:"stream"`
	ResponseFormat struct {
		Type       string `json:"type"`
		JSONSchema struct {
			Schema sentSchema `json:"schema"`
		} `json:"json_schema"`
	} `json:"response_format"`
	ToolChoice jsontext.Value `json:"tool_choice"`
	Tools      []struct {
		Function struct {
			Name       string     `json:"name"`
			Parameters sentSchema `json:"parameters"`
		} `json:"function"`
	} `json:"tools"`
}

// sentSchema is the schema in a request. Winnow's asks for an envelope around
// the record; another client's is taken to ask for the record alone.
type sentSchema struct{ isEnvelope bool }

func (s *sentSchema) UnmarshalJSON(text []byte) error {
	s.isEnvelope = bytes.Contains(text, []byte(`"`+schema.DeclineKey+`"`))
	return nil
}

func (r request) inputTokens() int { return tokensIn(len(r.Messages)) }

// callsAFunction reports whether the answer goes to the request's last function. A task's own tools are never called.
func (r request) callsAFunction() bool {
	return len(r.Tools) > 0 && len(r.ToolChoice) > 0 && string(r.ToolChoice) != `"none"`
}

func (r request) wrapping() wrapping {
	switch {
	case r.ResponseFormat.JSONSchema.Schema.isEnvelope, r.callsAFunction() && r.Tools[len(r.Tools)-1].Function.Parameters.isEnvelope:
		return envelope
	case r.ResponseFormat.Type == string(llm.JSONObject):
		return object
	default:
		return bare
	}
}

// read decodes a request through a buffer, and finds its well-formed reply.
func (s *Server) read(buffer *bytes.Buffer, body io.Reader) (req request, good reply, err error) {
	if _, err := buffer.ReadFrom(body); err != nil {
		return req, good, err
	}
	if err := jsonv2.Unmarshal(buffer.Bytes(), &req, jsontext.AllowDuplicateNames(true)); err != nil {
		return req, good, err
	}
	switch t := s.tasks[0]; {
	case req.Messages.Kind() != '[':
		return req, good, errors.New("the request has no list of messages")
	case req.Stream:
		return req, good, errors.New("it does not stream")
	case len(s.tasks) == 1 && !t.version.GroundsAnything() && !bytes.Contains(req.Messages, []byte(schema.ItemKey)):
		return req, t.replies[req.wrapping()], nil
	}

	var messages []llm.Message
	if err := jsonv2.Unmarshal(req.Messages, &messages); err != nil {
		return req, good, fmt.Errorf("every message must be plain text: %w", err)
	}
	t := s.taskOf(messages)
	if t == nil {
		return req, good, errors.New("the first message shows the schema of none of its tasks; start it again with the worker's config")
	}
	return req, t.answer(messages, req.wrapping()), nil
}

// taskOf recognises a task by the schema in Winnow's prompt, and among tasks
// that share a schema by its instructions.
func (s *Server) taskOf(messages []llm.Message) *knownTask {
	if len(s.tasks) == 1 {
		return s.tasks[0]
	}
	if len(messages) == 0 {
		return nil
	}
	for _, isShown := range []func(*knownTask, string) bool{(*knownTask).isShownIn, (*knownTask).isPartlyShownIn, (*knownTask).hasFieldsOf} {
		if t := s.taskWhere(isShown, messages[0].Content); t != nil {
			return t
		}
	}
	return nil
}

func (s *Server) taskWhere(isShown func(*knownTask, string) bool, prompt string) (found *knownTask) {
	longest := -1
	for _, t := range s.tasks {
		instructions := strings.TrimSpace(t.version.Instructions)
		if len(instructions) > longest && strings.HasPrefix(prompt, instructions) && isShown(t, prompt) {
			found, longest = t, len(instructions)
		}
	}
	return found
}
