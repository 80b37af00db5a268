package llm

import "encoding/json"

// AnswerFunction names the schema of an answer, and the function that takes it in the mode Tool.
const AnswerFunction = "answer"

// Function is a tool as a model is told of it.
type Function struct {
	Name, Description string
	// Parameters is a JSON Schema.
	Parameters json.RawMessage
}

// FunctionCall is a model's request to run a Function.
type FunctionCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	// Blocks are the provider's own data about this call, such as Gemini's signature. They may be sent to any model of the same server.
	Blocks string `json:"extra_content,omitempty"`
}

// CallsTool reports whether the call is to a tool, and so is not the model's answer.
func (c FunctionCall) CallsTool() bool { return c.Name != AnswerFunction }
