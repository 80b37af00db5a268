package task

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"winnow/internal/llm"
	"winnow/internal/parse"
	"winnow/internal/task/schema"
)

// AskPerson is the name of the tool with which a model puts a question to a person.
const AskPerson = "ask_person"

// Tool is what a decision needs to know about a tool.
type Tool struct {
	Description string
	// Parameters is nil until an MCP server has described the tool.
	Parameters *schema.Schema
	// Safe says that a call may be repeated, and Backoff says when. Other tools are tried once.
	Safe    bool
	Backoff Backoff
	// Approval says that a person must approve each call.
	Approval       bool
	MaxResultBytes int
}

var askPerson = sync.OnceValue(func() Tool {
	parameters, err := schema.Compile([]byte(`{"type":"object","properties":{"question":{"type":"string","minLength":1}},"required":["question"]}`), nil)
	if err != nil {
		panic(err)
	}
	return Tool{Description: "Ask a person for something that the record needs and the document lacks. Ask only what you cannot do without.", Parameters: parameters}
})

// ToolNames lists the tools that models may call.
func (d Definition) ToolNames() (names []string) {
	for _, tool := range d.Tools {
		names = append(names, tool.Name)
	}
	if d.AskPerson {
		names = append(names, AskPerson)
	}
	return names
}

// Tool returns a tool by name, and whether models may call it.
func (t Task) Tool(name string) (Tool, bool) {
	if name == AskPerson {
		return askPerson(), t.Version.AskPerson
	}
	tool := t.Policy.Tools[name]
	return tool, tool.Parameters != nil && slices.Contains(t.Version.ToolNames(), name)
}

// Functions describes the task's tools to a model.
func (t Task) Functions() (functions []llm.Function) {
	for _, name := range t.Version.ToolNames() {
		if tool, ok := t.Tool(name); ok {
			functions = append(functions, llm.Function{Name: name, Description: tool.Description, Parameters: json.RawMessage(tool.Parameters.Text())})
		}
	}
	return functions
}

// CheckArguments reads the arguments of a tool call in the same way as a record. If they cannot be used, fault says why.
func CheckArguments(text string, parameters *schema.Schema, noRepair bool) (arguments string, repairs []string, fault string) {
	result := parse.Read(cmp.Or(strings.TrimSpace(text), "{}"), parameters, parse.Options{NoRepair: noRepair})
	switch {
	case result.Record != nil:
		return string(result.Record), result.Repairs, ""
	case result.Decline != nil:
		return "", nil, "expected the tool's arguments, found not_in_document"
	default:
		return "", nil, "the arguments cannot be used: " + Summarize(result.Problems)
	}
}
