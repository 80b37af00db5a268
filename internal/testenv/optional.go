package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// NeedPgvector ends a test whose database cannot have the extension.
func NeedPgvector(t testing.TB, databaseURL string) {
	t.Helper()
	if err := execute(databaseURL, "CREATE EXTENSION vector; DROP EXTENSION vector"); err != nil {
		skipForMissing(t, "pgvector: "+err.Error())
	}
}

// Chromium returns the path of a browser, or ends the test.
func Chromium(t testing.TB) string {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	skipForMissing(t, "Chromium or Chrome on PATH")
	return ""
}

// skipForMissing skips a test, except in CI, where a green run must mean that everything ran.
func skipForMissing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal("this test needs " + what)
	}
	t.Skip("this test needs " + what)
}
