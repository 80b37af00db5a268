package llm

import (
	"strings"
	"testing"
)

// The counts are those of OpenAI's encodings o200k_base and cl100k_base.
func TestEstimateIsNearRealTokenizers(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		text         string
		fewest, most float64
	}{
		{"", 0, 0},
		{"The Acme X1 is a light laptop with a bright screen, and its battery lasts through a whole working day without a charger.", 27, 27},
		{"这款笔记本电脑配备高清显示屏，机身轻薄，电池续航时间长，适合经常出差的商务人士使用。", 35, 52},
		{`{"type":"object","properties":{"brand":{"type":"string"},"weight_kg":{"type":["number","null"]}},"required":["brand"]}`, 29, 31},
		{"4006381333931 19.99 2024-05-12 1,600 0.125 555-0100 98765", 32, 32},
	} {
		if got := float64(EstimateTokens(c.text)); got < 0.8*c.fewest || got > 1.2*c.most {
			t.Errorf("%q: got %v, want about %v to %v", c.text, got, c.fewest, c.most)
		}
	}
}

func TestSchemaCountsOnlyWhereItIsSent(t *testing.T) {
	t.Parallel()
	bare := Request{Messages: []Message{{Role: User, Content: "Hello"}}}
	for mode, sent := range map[Mode]bool{JSONSchema: true, Tool: true, JSONObject: false, Text: false} {
		r := Request{Messages: bare.Messages, Dialect: Dialect{Mode: mode}, Schema: []byte(`{"type":"object"}`)}
		if (r.EstimateInput() > bare.EstimateInput()) != sent || (r.MaxInput() > bare.MaxInput()) != sent {
			t.Errorf("%s: estimate %d, bound %d", mode, r.EstimateInput(), r.MaxInput())
		}
	}
}

func TestBoundCoversATokenForEachByteSent(t *testing.T) {
	t.Parallel()
	const repeats = 10_000
	for unit, sent := range map[string]int{"a": 1, "1 1 1": 5, "龘": 3, "😀": 4, "\xff": 3} {
		r := Request{Messages: []Message{{Role: User, Content: strings.Repeat(unit, repeats)}}}
		if got := r.MaxInput(); got <= sent*repeats || got < r.EstimateInput() {
			t.Errorf("%q: bound %d, estimate %d", unit, got, r.EstimateInput())
		}
	}
}
