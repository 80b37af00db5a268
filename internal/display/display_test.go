package display

import (
	"log/slog"
	"strings"
	"testing"
	"time"
)

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTextCannotCommandATerminal(t *testing.T) {
	const text = "a\x1b[2J\u009b\u202e\x00\xff'\\\r\n\t联想\r"
	expect(t, Line(text), `a\x1b[2J\u009b\u202e\x00`+"\uFFFD"+`'\\r\n\t联想\r`)
	expect(t, Block("Page 2\f450.00"), "Page 2\n\\f\n450.00")
	expect(t, Block(text), `a\x1b[2J\u009b\u202e\x00`+"\uFFFD'\\\n\t联想"+`\r`)
}

func TestFit(t *testing.T) {
	expect(t, Fit("abcde", 5), "abcde")
	expect(t, Fit("abcdef", 5), "abcd…")
	expect(t, Fit("联想小新", 6), "联想…")
	expect(t, Fit("e\u0301e\u0301e\u0301", 2), "e\u0301…")
	expect(t, Fit("abc", 1), "…")
}

func TestCount(t *testing.T) {
	expect(t, Count(0, "call"), "0 calls")
	expect(t, Count(1, "call"), "1 call")
	expect(t, Count(int64(1234567), "call"), "1,234,567 calls")
}

func TestPercent(t *testing.T) {
	for share, want := range map[float64]string{0: "0%", 0.00001: "<0.1%", 0.001: "0.1%", 0.1: "10%", 2.0 / 3: "66.7%", 0.99999: ">99.9%", 1: "100%"} {
		expect(t, Percent(share), want)
	}
}

func TestDuration(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0:                              "0s",
		12345 * time.Microsecond:       "12ms",
		1234 * time.Millisecond:        "1.2s",
		90400 * time.Millisecond:       "1m30s",
		time.Hour - time.Millisecond:   "1h0m",
		26*time.Hour + 610*time.Second: "26h10m",
	} {
		expect(t, Duration(d), want)
	}
}

func TestSpreadsheetText(t *testing.T) {
	for _, formula := range []string{"=1+1", " \t=A1", "@SUM(A1)", "+A1", "-2+3", "-1\n=A1"} {
		expect(t, SpreadsheetText(formula), "'"+formula)
	}
	for _, harmless := range []string{"", " ", "a=b", "-1.5", "+3e-2", "联想"} {
		expect(t, SpreadsheetText(harmless), harmless)
	}
}

func TestTable(t *testing.T) {
	table := Table{Header: []string{"name", "n", "note"}, Right: map[int]bool{1: true}, MaxCell: 6}
	table.Add("联想", "1,000", "a\nb")
	table.Add("a long name", "7", "")
	var out strings.Builder
	if err := table.Write(&out); err != nil {
		t.Fatal(err)
	}
	expect(t, out.String(), ""+
		"name        n  note\n"+
		"联想    1,000  a\\nb\n"+
		"a lon…      7\n")
}

type secret string

func (secret) LogValue() slog.Value { return slog.StringValue("hidden") }

func TestLogHandler(t *testing.T) {
	var out strings.Builder
	log := slog.New(NewLogHandler(&out, nil))
	log.Debug("too fine")
	log.With("model", "main").Warn("model is down", "reason", "a\nb", "key", secret("k"))
	log.Error("model is out")
	log.Info("model is back")
	expect(t, out.String(), "warning: model is down (model: main; reason: a\\nb; key: hidden)\nerror: model is out\nmodel is back\n")
}

func TestConsoleHasNoLiveLineInAPipe(t *testing.T) {
	var out strings.Builder
	console := NewConsole(&out)
	console.Show("3/10 done")
	if _, err := console.Write([]byte("plain\n")); err != nil {
		t.Fatal(err)
	}
	expect(t, out.String(), "plain\n")
}

func TestConsoleWritesAboveTheLiveLine(t *testing.T) {
	for _, text := range []string{"news\n", "news"} {
		var out strings.Builder
		console := &Console{out: &out, live: "3/10 done"}
		if n, err := console.Write([]byte(text)); n != len(text) || err != nil {
			t.Fatalf("wrote %d bytes: %v", n, err)
		}
		expect(t, out.String(), eraseLine+"news\n3/10 done")
	}
}
