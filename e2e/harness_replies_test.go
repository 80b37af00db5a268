package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// reply is the script's answer to a call: a completion or, with a status, any body.
type reply struct {
	content, refusal, finishReason string
	// calls are to tools, each as "name arguments".
	calls []string
	// reasoning comes with the calls, both as DeepSeek and as OpenRouter send it.
	reasoning string
	// tokens are the entries of logprobs.
	tokens []map[string]any
	// usage replaces the provider's own count, and noUsage leaves it out.
	usage   usage
	noUsage bool

	status int
	header http.Header
	body   string
	// reset drops the connection.
	reset bool
}

func (r reply) completion(c call) (body string, billed usage) {
	type object = map[string]any
	message := object{"role": "assistant", "content": r.content}
	switch {
	case r.refusal != "":
		message["refusal"] = r.refusal
	case r.calls != nil:
		var calls []object
		for i, call := range r.calls {
			name, arguments, _ := strings.Cut(call, " ")
			calls = append(calls, object{
				"id": fmt.Sprint("c", c.number, "-", i), "function": object{"name": name, "arguments": arguments}, "extra_content": object{"signed": i},
			})
		}
		message["tool_calls"] = calls
		if r.reasoning != "" {
			message["reasoning_content"], message["reasoning_details"] = r.reasoning, []object{{"text": r.reasoning}}
		}
	case c.mode == "tool":
		message["content"] = nil
		message["tool_calls"] = []object{{"id": "1", "type": "function", "function": object{"name": "answer", "arguments": r.content}}}
	}
	choice := object{"message": message, "finish_reason": cmp.Or(r.finishReason, "stop")}
	if r.tokens != nil {
		choice["logprobs"] = object{"content": r.tokens}
	}
	completion := object{"choices": []object{choice}}
	if !r.noUsage {
		billed = cmp.Or(r.usage, usage{input: len(c.text())/4 + c.doc%7, output: len(r.content)/4 + 1})
		completion["usage"] = object{
			"prompt_tokens": billed.input, "completion_tokens": billed.output, "total_tokens": billed.input + billed.output,
			"prompt_tokens_details": object{"cached_tokens": billed.cached},
		}
	}
	encoded, err := json.Marshal(completion)
	if err != nil {
		panic(err)
	}
	return string(encoded), billed
}

// embedding counts the letters of a text, so that listings which differ in their numbers are twins.
func embedding(c call) (body string, billed usage) {
	var letters [26]int
	for _, r := range strings.ToLower(c.lastMessage()) {
		if 'a' <= r && r <= 'z' {
			letters[r-'a']++
		}
	}
	billed.input = len(c.lastMessage())
	return fmt.Sprintf(`{"data":[{"embedding":%s}],"usage":{"prompt_tokens":%d,"total_tokens":%[2]d}}`,
		strings.ReplaceAll(fmt.Sprint(letters), " ", ","), billed.input), billed
}

// calling has the model call some tools, and then answer rightly.
func calling(calls ...string) func(call) reply {
	return when(func(c call) bool { return c.results() == nil }, always(reply{calls: calls}))
}

func text(content string) reply { return reply{content: content} }

// giving answers with a record, wrapped as the call's mode asks.
func giving(c call, record string) reply {
	if c.mode == "json_schema" || c.mode == "tool" {
		return text(`{"record":` + record + `}`)
	}
	return text(record)
}

func right(c call) reply { return giving(c, record(c.doc)) }

// wrong breaks the schema, in other words each time.
func wrong(c call) reply {
	return giving(c, fmt.Sprintf(`{"name":"Acme-%d","weight_kg":"heavy %s"}`, c.doc, string(rune('a'+c.try%26))))
}

func declining(c call) reply {
	const no = `"not_in_document":{"field":"weight_kg","reason":"the listing gives no weight"}}`
	if c.mode == "json_schema" || c.mode == "tool" {
		return text(`{"record":{` + no + `}`)
	}
	return text("{" + no)
}

// failure is an error as OpenAI writes one.
func failure(status int, code, message string) reply {
	return reply{status: status, body: fmt.Sprintf(`{"error":{"message":%q,"type":"error","code":%q}}`, message, code)}
}

func overloaded(call) reply {
	return failure(503, "server_is_overloaded", "The servers are overloaded.")
}

// wrongKey repeats the key, as some providers do.
func wrongKey(c call) reply {
	return failure(401, "invalid_api_key", "Incorrect API key provided: "+c.header.Get("Authorization"))
}

func noCredit(call) reply {
	return failure(429, "insufficient_quota", "You exceeded your current quota, please check your plan and billing details.")
}

func unknownModel(c call) reply {
	return failure(404, "model_not_found", "The model `"+c.model+"` does not exist or you do not have access to it.")
}

func contextOverflow(call) reply {
	return failure(400, "context_length_exceeded", "Input tokens exceed the configured limit of 8192 tokens.")
}

func unsupported(parameter string) reply {
	return reply{status: 400, body: fmt.Sprintf(`{"error":{"message":"Unsupported parameter: '%s' is not supported with this model.",`+
		`"type":"invalid_request_error","param":%[1]q,"code":"unsupported_parameter"}}`, parameter)}
}

func rateLimited(seconds int) reply {
	return failure(429, "rate_limit_exceeded", "Rate limit reached on requests per min (RPM).").retryAfter(seconds)
}

func (r reply) retryAfter(seconds int) reply {
	r.header = http.Header{"Retry-After": {fmt.Sprint(seconds)}}
	return r
}

// always answers every call alike.
func always(r reply) func(call) reply { return func(call) reply { return r } }

// when answers some calls in another way, and the rest rightly.
func when(applies func(call) bool, answer func(call) reply) func(call) reply {
	return func(c call) reply {
		if applies(c) {
			return answer(c)
		}
		return right(c)
	}
}

func toModel(name string) func(call) bool { return func(c call) bool { return c.model == name } }
func aboutDoc(n int) func(call) bool      { return func(c call) bool { return c.doc == n } }
func firstTries(n int) func(call) bool    { return func(c call) bool { return c.try <= n } }

// rightAfter answers rightly once an event has happened. A nil event never does.
func rightAfter(event <-chan struct{}) func(call) reply {
	return func(c call) reply {
		c.waitFor(event)
		return right(c)
	}
}
