package cli

import (
	"strings"
	"testing"
)

func TestIDsOnStandardInput(t *testing.T) {
	for input, want := range map[string]string{
		"a\nü\n":                      "first a ü",
		"\ufeffa\r\nü\r\n":            "first a ü",
		"\xff\xfea\x00\n\x00\xfc\x00": "first a ü",
		"a\n\xfc\n":                   "UTF-8",
		"\n":                          "has no ids",
	} {
		inv := &invocation{stop: t.Context(), stdin: strings.NewReader(input)}
		ids, err := inv.readIDs([]string{"first", "-"})
		got := strings.Join(ids, " ")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", input, got, want)
		}
	}
}
