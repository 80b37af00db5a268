package rules_test

import (
	"encoding/json"
	"testing"

	"winnow/internal/task/rules"
)

func TestANumberInACheckKeepsEveryDigit(t *testing.T) {
	record := map[string]any{"x": json.Number("0.12345678901234567891"), "é": json.Number("100000000000000000001")}
	for _, check := range []string{
		`record.x == 0.12345678901234567891 && record.x > 0.12345678901234567890`,
		`-record.x == -0.12345678901234567891 && 0 - record.x == - 1.2345678901234567891e-1`,
		"record['é'] > 1.5 &&\n record['é'] == 100000000000000000001.0",
		`size(record) * 0.50000000000000000001 > 1`,
		`[record.x].all(x, x in [0.12345678901234567891])`,
	} {
		program, err := rules.Compile(check, "")
		if err != nil {
			t.Fatalf("%s: %v", check, err)
		}
		if broken := rules.Check([]*rules.Program{program}, record, "", nil); broken != nil {
			t.Errorf("%s: %v", check, broken)
		}
	}
}
