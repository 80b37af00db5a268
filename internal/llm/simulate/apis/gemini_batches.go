package apis

import (
	"bytes"
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"winnow/internal/lists"
)

const (
	geminiMaxInlineBytes = 20 << 20
	geminiTypes          = "type.googleapis.com/google.ai.generativelanguage.v1main."
	// The prefix pads a batch's id to the length of a real one, with which the id of its results is too long for a file's.
	geminiBatchPrefix = "standin000"
)

var gemini = &provider{api: generateContent, batchPrefix: geminiBatchPrefix, expiry: 48 * time.Hour, deletesBatches: true}

func geminiRoutes() []route {
	return append(geminiFileRoutes(),
		on("POST /models/*:generateContent", live, answering(generateContent)),
		on("POST /models/*:batchGenerateContent", Create, createAtGemini),
		on("GET /v1beta/batches", List, func(c *call) *response { return googlePage(c, "operations", c.listing(), batchID, geminiBatch) }),
		on("GET /v1beta/batches/*", Poll, ofBatch(func(_ *call, b *Batch) *response { return ok(geminiBatch(b)) })),
		on("POST /v1beta/batches/*:cancel", Cancel, ofBatch(func(_ *call, b *Batch) *response {
			if b.cancel(); b.state == Completed {
				b.state, b.results = Cancelled, nil // as a user has reported
			}
			return ok(object{})
		})),
		// A batch that is deleted is not cancelled.
		on("DELETE /v1beta/batches/*", Delete, ofBatch(func(_ *call, b *Batch) *response {
			b.deleted, b.results = true, nil
			return ok(object{})
		})),
	)
}

// geminiLine is a request in a file, where it has a key, or in the create call, where it has metadata.
type geminiLine struct {
	Key      string         `json:"key"`
	Metadata jsontext.Value `json:"metadata"`
	Request  jsontext.Value `json:"request"`
}

func createAtGemini(c *call) *response {
	var req struct {
		Batch struct {
			DisplayName string `json:"displayName"`
			Input       struct {
				File   string `json:"fileName"`
				Inline struct {
					Requests []geminiLine `json:"requests"`
				} `json:"requests"`
			} `json:"inputConfig"`
		} `json:"batch"`
	}
	if err := readGoogle(c.body, &req); err != nil || len(c.body) > geminiMaxInlineBytes {
		return c.refuse(http.StatusBadRequest, "The payload is not valid JSON, or exceeds the limit of 20 MB.")
	}
	lines, input := req.Batch.Input.Inline.Requests, strings.TrimPrefix(req.Batch.Input.File, geminiFilePrefix)
	if input != "" {
		f := c.fileNamed(gemini, input)
		if f == nil {
			return c.noGeminiFile(input)
		}
		for text := range bytes.Lines(f.content) {
			var line geminiLine
			if err := readGoogle(text, &line); err != nil {
				return c.refuse(http.StatusBadRequest, "Line %d of the input file is not valid JSON.", len(lines)+1)
			}
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 || req.Batch.DisplayName == "" {
		return c.refuse(http.StatusBadRequest, "A batch needs a display name and some requests.")
	}
	b := c.newBatch(gemini, generateContent, lists.Map(lines, func(l geminiLine) request { return request{id: l.Key, tag: l.Metadata, body: l.Request} }))
	if b.model, b.label, b.input = c.name, req.Batch.DisplayName, input; !c.hasRoomFor(b) {
		return c.refuse(http.StatusTooManyRequests, "You exceeded your current quota, please check your plan and billing details.")
	}
	c.accept(b)
	described := geminiBatch(b)
	described["metadata"].(object)["state"] = "BATCH_STATE_PENDING"
	return ok(described)
}

// geminiStates have no word for a batch that is cancelling.
var geminiStates = map[State]string{
	Running: "RUNNING", Cancelling: "RUNNING", Completed: "SUCCEEDED", Cancelled: "CANCELLED", Expired: "EXPIRED", Failed: "FAILED",
}

// geminiBatch is a long-running operation. Only one that has succeeded has results.
func geminiBatch(b *Batch) object {
	stats := object{}
	for name, count := range map[string]int{
		"requestCount": b.Len(), "pendingRequestCount": b.Len() - b.answered,
		"successfulRequestCount": b.succeeded, "failedRequestCount": b.answered - b.succeeded,
	} {
		if count > 0 {
			stats[name] = strconv.Itoa(count)
		}
	}
	metadata := object{
		"@type": geminiTypes + "GenerateContentBatch", "name": "batches/" + b.ID, "model": "models/" + b.model, "displayName": b.label,
		"createTime": b.created.UTC(), "updateTime": cmp.Or(b.ended, b.created).UTC(), "batchStats": stats, "state": "BATCH_STATE_" + geminiStates[b.state],
	}
	o := object{"name": "batches/" + b.ID, "metadata": metadata}
	if b.state.HasEnded() {
		o["done"], metadata["endTime"] = true, b.ended.UTC()
	}
	switch b.state {
	case Completed:
		key, value := "responsesFile", any(geminiFilePrefix+b.outputs[0])
		if b.input == "" {
			key, value = "inlinedResponses", object{"inlinedResponses": jsontext.Value(b.results)}
		}
		metadata["output"], o["response"] = object{key: value}, object{"@type": geminiTypes + "GenerateContentBatchOutput", key: value}
	case Cancelled:
		o["error"] = object{"code": 1, "message": "The batch was cancelled."}
	case Expired:
		o["error"] = googleStatus(http.StatusGatewayTimeout, "The batch has expired.")
	case Failed:
		o["error"] = googleStatus(http.StatusBadRequest, b.cause.Message)
	default:
	}
	return o
}

// googleStatus is an error inside a response, whose code is not an HTTP status.
func googleStatus(status int, message string) object {
	const unknown = 2
	return object{"code": cmp.Or(googleStatuses[status].code, unknown), "message": message}
}

func publishAtGemini(b *Batch) {
	if b.state != Completed {
		return
	}
	var inline []object
	for _, r := range b.requests {
		result := object{"response": r.response.value()}
		if r.response.status != http.StatusOK {
			var body struct {
				Error struct {
					Message string `json:"message"`
				} `json:"error"`
			}
			_ = readGoogle(r.response.body, &body) // else the error has no message
			result = object{"error": googleStatus(r.response.status, body.Error.Message)}
		}
		if b.input != "" {
			result["key"] = r.id
			b.results = appendLine(b.results, result)
			continue
		}
		if r.tag != nil {
			result["metadata"] = r.tag
		}
		inline = append(inline, result)
	}
	if b.outputs[0] = "batch-" + b.ID; b.input == "" {
		b.results = encode(inline)
	}
}
