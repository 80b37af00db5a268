package openai

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	openai "github.com/sashabaranov/go-openai"

	"winnow/internal/llm"
)

// Settings returns the body that Call sends for req, without "messages" and
// with secrets removed. Equal requests give equal bytes. It is nil when no
// request can be built.
func (c *Client) Settings(req llm.Request) []byte {
	settings, err := c.endpoint.settings(req)
	if c.invalid != nil || err != nil {
		return nil
	}
	if !req.Embed {
		settings = append(settings, `,"stream":false`...)
	}
	return []byte(c.redactor.String("{" + string(settings) + "}"))
}

type settingsKey struct {
	schema        string
	dialect       llm.Dialect
	outputCap     int
	strict, embed bool
}

// settings spares most calls the encoding of their schema.
func (c *Client) settings(req llm.Request) ([]byte, error) {
	if req.Functions != nil {
		return c.endpoint.settings(req)
	}
	key := settingsKey{string(req.Schema), req.Dialect, req.MaxOutputTokens, req.Strict, req.Embed}
	if known, ok := c.encoded.Load(key); ok {
		return known.([]byte), nil
	}
	settings, err := c.endpoint.settings(req)
	if err == nil {
		c.encoded.Store(key, settings)
	}
	return settings, err
}

// settings encodes the members of the body that go-openai cannot be given: it
// drops a temperature of 0, has no room for extra fields, and refuses caps and
// tools by the model's name, whoever serves it.
func (e Endpoint) settings(req llm.Request) ([]byte, error) {
	fields := struct {
		Model               string                               `json:"model"`
		MaxTokens           int                                  `json:"max_tokens,omitempty"`
		MaxCompletionTokens int                                  `json:"max_completion_tokens,omitempty"`
		Temperature         *float64                             `json:"temperature,omitempty"`
		ResponseFormat      *openai.ChatCompletionResponseFormat `json:"response_format,omitempty"`
		Tools               []openai.Tool                        `json:"tools,omitempty"`
		ToolChoice          any                                  `json:"tool_choice,omitempty"`
	}{Model: e.Model}

	if req.Dialect.CapField == llm.ParamMaxCompletionTokens {
		fields.MaxCompletionTokens = req.MaxOutputTokens
	} else {
		fields.MaxTokens = req.MaxOutputTokens
	}
	if !req.Dialect.OmitTemperature && !req.Embed {
		fields.Temperature = e.Temperature
	}
	fields.Tools, fields.ToolChoice = tools(req)
	switch req.Dialect.Mode {
	case llm.JSONSchema:
		fields.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: llm.AnswerFunction, Schema: req.Schema, Strict: req.Strict},
		}
	case llm.JSONObject:
		fields.ResponseFormat = &openai.ChatCompletionResponseFormat{Type: openai.ChatCompletionResponseFormatTypeJSONObject}
	case llm.Tool, llm.Text:
	}

	own, err := members(fields)
	if err != nil || len(e.Body) == 0 {
		return own, err
	}
	extra, err := members(e.Body)
	return slices.Concat(own, []byte(","), extra), err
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

// members encodes an object without its braces.
func members(object any) ([]byte, error) {
	encoded, err := json.Marshal(object)
	if err != nil {
		return nil, fmt.Errorf("encode the request: %w", err)
	}
	return encoded[1 : len(encoded)-1], nil
}

// conversation is the part of the request that go-openai encodes. It names no
// model, so that none of the library's checks on names can fire.
func conversation(req llm.Request) openai.ChatCompletionRequest {
	turns := make([]openai.ChatCompletionMessage, len(req.Messages))
	for i, m := range req.Messages {
		turns[i] = openai.ChatCompletionMessage{Role: string(m.Role), Content: m.Content, ToolCallID: m.CallID}
		for _, c := range m.Calls {
			turns[i].ToolCalls = append(turns[i].ToolCalls, openai.ToolCall{
				ID: c.ID, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: c.Name, Arguments: c.Arguments},
			})
		}
	}
	if len(req.Images) > 0 {
		turn := &turns[req.ImagesAt]
		turn.Content, turn.MultiContent = "", illustrated(turn.Content, req.Images)
	}
	return openai.ChatCompletionRequest{Messages: turns}
}

// illustrated puts the images first, so that whatever the text asks comes last.
func illustrated(text string, images []llm.Image) []openai.ChatMessagePart {
	var parts []openai.ChatMessagePart
	for _, image := range images {
		url := "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
		parts = append(parts, openai.ChatMessagePart{Type: openai.ChatMessagePartTypeImageURL, ImageURL: &openai.ChatMessageImageURL{URL: url}})
	}
	if strings.TrimSpace(text) != "" { // some providers refuse a blank part
		parts = append(parts, openai.ChatMessagePart{Type: openai.ChatMessagePartTypeText, Text: text})
	}
	return parts
}

// complete turns an encoded conversation into the whole body, without decoding
// it. No text of a message can match the patterns: its quotes are escaped.
func complete(encoded, settings []byte, messages []llm.Message) []byte {
	for _, m := range messages {
		for _, c := range m.Calls {
			if c.Extra != "" { // go-openai has no field for it
				id, _ := json.Marshal(c.ID) // a string always encodes
				encoded = bytes.Replace(encoded, fmt.Appendf(nil, `{"id":%s,`, id), fmt.Appendf(nil, `{"extra_content":%s,"id":%s,`, c.Extra, id), 1)
			}
		}
		if m.Content == "" && m.Calls == nil { // go-openai leaves it out, which Ollama refuses
			role := `{"role":"` + string(m.Role) + `"`
			encoded = bytes.Replace(encoded, []byte(role+`}`), []byte(role+`,"content":""}`), 1)
		}
	}
	return bytes.Replace(encoded, []byte(`"model":""`), settings, 1)
}
