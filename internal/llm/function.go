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
	// Extra is JSON that the provider wants back with the call, such as Gemini's signature of its reasoning.
	Extra string `json:"extra_content,omitempty"`
}
