package openai_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"winnow/internal/llm"
	"winnow/internal/llm/openai"
)

func TestOverflowSaysWhetherTheCapCounted(t *testing.T) {
	for message, want := range map[string]llm.Parameter{
		"This model's maximum context length is 4096 tokens. However, you requested 4172 tokens (76 in the messages, 4096 in the completion).": llm.ParamOutputCap,
		"This model's maximum context length is 4096 tokens. However, your messages resulted in 9000 tokens.":                                  "",
	} {
		body := fmt.Appendf(nil, `{"error":{"message":%q}}`, message)
		f := openai.Interpret(http.StatusBadRequest, nil, body, time.Time{}).Failure
		if f.Class != llm.ContextOverflow || f.Parameter != want {
			t.Errorf("%s\ngot %s with parameter %q, want an overflow with %q", message, f.Class, f.Parameter, want)
		}
	}
}
