package split

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/schema"
)

// In each case the model lists every row that it is shown, the header too, and in odd parts writes "Bolt, size N".
func TestTheCasesGiveOneItemForEachRow(t *testing.T) {
	file, err := os.ReadFile("testdata/splits.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(file)) {
		var c struct {
			ID, Document string
			Schema       json.RawMessage
			Split        map[string]int
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		s, err := schema.Compile(c.Schema, nil)
		if err != nil {
			t.Fatal(err)
		}
		header, body, _ := strings.Cut(c.Document, "\n")
		parts := Divide(c.Document, nil, c.Split["part_tokens"], c.Split["overlap_tokens"])
		var records []json.RawMessage
		for i, part := range parts {
			shown := part.Header + part.Text
			if !strings.HasPrefix(shown, header+"\n") {
				t.Errorf("%s: part %d lacks the header", c.ID, i+1)
			}
			if i == 0 {
				shown = strings.TrimPrefix(shown, header+"\n")
			}
			if i%2 == 0 {
				shown = strings.ReplaceAll(shown, "Bolt size", "Bolt, size")
			}
			records = append(records, listRows(shown))
		}
		merged := Merge(s.Shape(), parts, records, nil)
		got := strings.ReplaceAll(string(merged.Record), "Bolt, size", "Bolt size")
		if len(parts) < 2 || merged.Disputes != nil || !jsonvalue.Equal([]byte(got), listRows(body)) {
			t.Errorf("%s: %d parts give %s, with %d disputes", c.ID, len(parts), merged.Record, len(merged.Disputes))
		}
	}
}

// listRows gives each row's first cell as its item, and its second as its amount.
func listRows(table string) json.RawMessage {
	var items []any
	for line := range strings.Lines(table) {
		cells := strings.Split(line, "|")
		var amount any
		if cell := strings.TrimSpace(cells[2]); isFigure(cell) {
			amount = json.Number(cell)
		}
		items = append(items, map[string]any{"item": strings.TrimSpace(cells[1]), "amount": amount})
	}
	return jsonvalue.Encode(map[string]any{"lines": items})
}
