package e2e

import (
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"winnow/internal/cli"
	"winnow/internal/local"
	"winnow/internal/testenv"
)

// programVariable makes the test binary act as one of the programs, so
// that the race detector covers them and nothing is built twice.
const programVariable = "E2E_PROGRAM"

// patience bounds every wait. It is far more than any needs on an idle machine.
const patience = 3 * time.Minute

func TestMain(m *testing.M) {
	switch os.Getenv(programVariable) {
	case "winnow":
		cli.Winnow()
	case "worker":
		cli.Worker()
	case "enqueue":
		cli.Enqueue()
	case "mcp":
		serveMCP()
	}
	// These tests mostly wait, so more fit at once than there are cores. The command line still wins.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	local.MaybeSupervise()
	os.Exit(testenv.Run(withChromium{m}))
}

// await polls until something has happened.
func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%.3000s", what, part, text)
		}
	}
}

func lacks(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s has %q:\n%.3000s", what, part, text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
