package app

import (
	"strings"
	"testing"

	"winnow/internal/source"
	"winnow/internal/store/report"
)

func TestOptionsThatDoNotGoTogether(t *testing.T) {
	for says, options := range map[string]interface{ Validate() error }{
		`--reason "bad"`:         Replay{Selection: report.Selection{Reasons: []string{"bad"}}},
		"--fresh or --free-only": Replay{Fresh: true, FreeOnly: true},
		"--fallbacks takes":      Replay{Selection: report.Selection{Fallbacks: true, Field: "kg"}},
		`--status "done"`:        ExportOptions{Format: "csv", Filter: report.Filter{Statuses: []string{"done"}}},
		`not "pdf"`:              ExportOptions{Format: "pdf"},
		"--bom is for CSV":       ExportOptions{Format: "xlsx", BOM: true},
	} {
		wantInvalid(t, options.Validate(), says)
	}
}

func TestReadGold(t *testing.T) {
	const first = `{"id":"a","record":{"kg":1}}` + "\n"
	read := func(second string) (int, error) {
		gold, err := ReadGold("-", source.Options{Stdin: strings.NewReader(first + second)})
		return len(gold), err
	}
	equal(t, must(read(`{"id":"b","record":null}`)), 2)
	equal(t, must(read(`{"id":"a","record":{"kg":1.0}}`)), 1)
	for second, says := range map[string]string{
		`{"id":"a","record":{"kg":2}}`:        "line 1 has another record",
		`{"id":"b"}`:                          `no "record"`,
		`{"id":"b","record":"{}"}`:            "not in quotes",
		`{"id":"b","record":{"kg":1,"kg":2}}`: "twice",
	} {
		_, err := read(second)
		wantInvalid(t, err, says)
	}
}

func TestErrorsLoseThePasswordsOfTheSettings(t *testing.T) {
	settings := DefaultSettings()
	settings.DatabaseURL, settings.NATS.URL = "postgres://me:first-secret@db", "nats://a,nats://me:second-secret@b"
	if text := must(New(settings)).Redact("first-secret, second-secret"); strings.Contains(text, "secret") {
		t.Errorf("got %q", text)
	}
}
