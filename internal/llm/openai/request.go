package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	openai "github.com/sashabaranov/go-openai"

	"winnow/internal/llm"
)

// Encode implements [llm.Provider].
func (p *Provider) Encode(req llm.Request) (llm.HTTPRequest, error) {
	body, url := p.settings(req), p.chatURL
	if req.Embed {
		url = p.embeddingsURL
		body.add("input", []string{req.Messages[0].Content})
	} else {
		body.add("messages", messages(req))
		body.add("stream", false)
	}
	encoded, err := body.finish()
	return llm.HTTPRequest{URL: url, Header: p.header, Body: encoded}, err
}

// Settings implements [llm.Provider].
func (p *Provider) Settings(req llm.Request) ([]byte, error) {
	body := p.settings(req)
	if !req.Embed {
		body.add("stream", false)
	}
	return body.finish()
}

type settingsKey struct {
	schema                string
	dialect               llm.Dialect
	outputCap             int
	strict, hotter, embed bool
}

// settings is the start of a request's body. It is remembered, which spares most calls the encoding of their schema.
func (p *Provider) settings(req llm.Request) object {
	if req.Functions != nil || req.RareSchema {
		return p.encodeSettings(req)
	}
	key := settingsKey{string(req.Schema), req.Dialect, req.MaxOutputTokens, req.Strict, req.Hotter, req.Embed}
	if known, ok := p.encoded.Load(key); ok {
		return known.(object)
	}
	body := p.encodeSettings(req)
	body.text = slices.Clip(body.text) // so that each call appends to a copy of its own
	p.encoded.Store(key, body)
	return body
}

func (p *Provider) encodeSettings(req llm.Request) (body object) {
	e := p.endpoint
	body.add("model", e.Model)
	if req.MaxOutputTokens != 0 {
		body.add(cmp.Or(req.Dialect.CapField, maxTokens), req.MaxOutputTokens)
	}
	if e.Temperature != nil && !req.Dialect.OmitTemperature && !req.Embed {
		temperature := *e.Temperature
		if req.Hotter {
			temperature = max(temperature, llm.HotterTemperature)
		}
		body.add("temperature", temperature)
	}
	if req.Dialect.Logprobs {
		p.askForLogprobs(&body)
	}
	if format := responseFormat(req); format != nil {
		body.add("response_format", format)
	}
	list, choice := tools(req)
	if list != nil {
		body.add("tools", list)
	}
	if choice != nil {
		body.add("tool_choice", choice)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Body)) {
		body.add(name, e.Body[name])
	}
	return body
}

func responseFormat(req llm.Request) *openai.ChatCompletionResponseFormat {
	switch req.Dialect.Mode {
	case llm.JSONSchema:
		return &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: llm.AnswerFunction, Schema: req.Schema, Strict: req.Strict},
		}
	case llm.JSONObject:
		return &openai.ChatCompletionResponseFormat{Type: openai.ChatCompletionResponseFormatTypeJSONObject}
	default:
		return nil
	}
}

// tools lists the functions of a request, and says which of them the model may call.
func tools(req llm.Request) (list []openai.Tool, choice any) {
	add := func(f openai.FunctionDefinition) {
		list = append(list, openai.Tool{Type: openai.ToolTypeFunction, Function: &f})
	}
	for _, f := range req.Functions {
		add(openai.FunctionDefinition{Name: f.Name, Description: f.Description, Parameters: f.Parameters})
	}
	if req.Dialect.Mode != llm.Tool {
		if req.MustAnswer {
			choice = "none"
		}
		return list, choice
	}
	add(openai.FunctionDefinition{Name: llm.AnswerFunction, Description: "Give the answer.", Parameters: req.Schema, Strict: req.Strict})
	if len(req.Functions) > 0 && !req.MustAnswer {
		return list, "required"
	}
	return list, openai.ToolChoice{Type: openai.ToolTypeFunction, Function: openai.ToolFunction{Name: llm.AnswerFunction}}
}

// object is a JSON object that is written one member at a time. Unlike a struct, it
// can take the user's extra fields, and its start can be encoded once for many calls.
type object struct {
	text []byte // without the closing brace
	err  error
}

func (o *object) add(name string, value any) {
	separator := byte(',')
	if o.text == nil {
		separator = '{'
	}
	quoted, _ := json.Marshal(name) // a string always encodes
	encoded, err := json.Marshal(value)
	if err != nil {
		o.err = fmt.Errorf("encode the request: %w", err)
	}
	o.text = append(slices.Grow(o.text, len(quoted)+len(encoded)+len(",:}")), separator)
	o.text = append(append(append(o.text, quoted...), ':'), encoded...)
}

func (o *object) finish() ([]byte, error) { return append(o.text, '}'), o.err }
