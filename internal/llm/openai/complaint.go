package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// complaint is what an error body says, in whichever shape it came.
type complaint struct {
	body []byte
	// structured says that the body is JSON and tells of an error.
	structured bool
	message    string
	// codes are the error's code, type and status words, in lower case.
	codes []string
	// status is an HTTP status stated in the body, as one sent with 200 may have.
	status int
	param  string
	// quotas names the exhausted quotas, and retryDelay is the wait (Gemini).
	quotas, retryDelay string
	// generation is the output that the provider itself found invalid (Groq).
	generation string
	// header holds the rate-limit headers of the provider behind a router (OpenRouter).
	header http.Header
}

// errorObject is the union of the providers' error objects.
type errorObject struct {
	Error      json.RawMessage `json:"error"`
	Errors     json.RawMessage `json:"errors"`
	Detail     json.RawMessage `json:"detail"`
	Message    text            `json:"message"`
	Msg        text            `json:"msg"`
	Loc        text            `json:"loc"`
	Code       text            `json:"code"`
	Type       text            `json:"type"`
	Status     text            `json:"status"`
	Param      text            `json:"param"`
	Generation text            `json:"failed_generation"`
	Details    json.RawMessage `json:"details"`
	Inner      struct {
		Code text `json:"code"`
	} `json:"innererror"`
	Metadata struct {
		Raw     text            `json:"raw"`
		Headers map[string]text `json:"headers"`
	} `json:"metadata"`
}

// maxErrorDepth bounds the unwrapping of errors that gateways nest in each other.
const maxErrorDepth = 6

func readComplaint(body []byte) complaint {
	c := complaint{body: body}
	if json.Valid(body) {
		c.read(bytes.TrimSpace(body), 0)
		c.structured = c.message != "" || len(c.codes) > 0 || c.status != 0
	}
	return c
}

// read gathers what one JSON value says.
func (c *complaint) read(raw []byte, depth int) {
	if len(raw) == 0 || depth > maxErrorDepth {
		return
	}
	switch raw[0] {
	case '"':
		c.say(unescape(raw[1:len(raw)-1]), depth)
	case '[':
		var first [1]json.RawMessage
		_ = json.Unmarshal(raw, &first) // raw is a valid array
		c.read(first[0], depth+1)
	case '{':
		var o errorObject
		_ = json.Unmarshal(raw, &o) // a mistyped member leaves the others readable
		c.readObject(o, depth)
	}
}

func (c *complaint) readObject(o errorObject, depth int) {
	for _, code := range []text{o.Code, o.Inner.Code, o.Type, o.Status} {
		if n, err := strconv.Atoi(string(code)); err != nil && code != "" {
			c.codes = append(c.codes, strings.ToLower(string(code)))
		} else if c.status == 0 && n >= 400 && n < 600 {
			c.status = n
		}
	}
	c.param = cmp.Or(c.param, string(o.Param))
	c.generation = cmp.Or(c.generation, string(o.Generation))
	for name, value := range o.Metadata.Headers {
		if c.header == nil {
			c.header = http.Header{}
		}
		c.header.Set(name, string(value))
	}
	c.readDetails(o.Details)
	c.say(string(cmp.Or(o.Message, o.Msg)), depth)
	if o.Loc != "" {
		c.message += " at " + string(o.Loc)
	}
	for _, nested := range []json.RawMessage{o.Error, o.Errors, o.Detail} {
		c.read(nested, depth+1)
	}
	c.say(string(o.Metadata.Raw), depth)
}

// readDetails reads Google's list of details, or Anthropic's single object.
func (c *complaint) readDetails(raw json.RawMessage) {
	type detail struct {
		Reason     string `json:"reason"`
		ErrorCode  string `json:"error_code"`
		RetryDelay string `json:"retryDelay"`
		Violations []struct {
			QuotaID string `json:"quotaId"`
		} `json:"violations"`
	}
	details := make([]detail, 1)
	if json.Unmarshal(raw, &details[0]) != nil && json.Unmarshal(raw, &details) != nil {
		return
	}
	for _, d := range details {
		if code := cmp.Or(d.Reason, d.ErrorCode); code != "" {
			c.codes = append(c.codes, strings.ToLower(code))
		}
		c.retryDelay = cmp.Or(c.retryDelay, d.RetryDelay)
		for _, v := range d.Violations {
			c.quotas += " " + v.QuotaID
		}
	}
}

// say adds to the message. A gateway's message may be another server's JSON.
func (c *complaint) say(message string, depth int) {
	message = strings.TrimSpace(message)
	if strings.IndexAny(message, "{[") == 0 && json.Valid([]byte(message)) {
		before := c.message
		if c.read([]byte(message), depth+1); c.message != before {
			return
		}
	}
	switch {
	case strings.Contains(c.message, message):
	case c.message == "":
		c.message = message
	default:
		c.message += ": " + message
	}
}

func (c complaint) hasCode(codes ...string) bool {
	return slices.ContainsFunc(c.codes, func(code string) bool { return slices.Contains(codes, code) })
}

var pageTitle = regexp.MustCompile(`(?is)<title[^>]*>(.+?)</title>`)

// shown is the provider's message or, failing that, a page's title or the body.
func (c complaint) shown() string {
	if c.message != "" {
		return c.message
	}
	body := bytes.TrimSpace(c.body)
	if bytes.HasPrefix(body, []byte("<")) {
		if title := pageTitle.FindSubmatch(body[:min(len(body), maxProseBytes)]); title != nil {
			return "a web page: " + string(title[1])
		}
	}
	return cmp.Or(string(body), "(empty body)")
}

// maxProseBytes bounds the text that is searched for wordings. The cause comes
// first; what follows is a stack trace or an echo of the request.
const maxProseBytes = 2000

// prose is the text that is searched for wordings, in lower case.
func (c complaint) prose() string {
	prose := c.shown()
	prose = strings.ToLower(prose[:min(len(prose), maxProseBytes)])
	// Pydantic quotes the request, and the document's words must not decide the class.
	for _, echo := range []string{`'input':`, `"input":`, "input_value="} {
		prose, _, _ = strings.Cut(prose, echo)
	}
	return prose + strings.ToLower(c.quotas)
}
