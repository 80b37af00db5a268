package testenv

import (
	"cmp"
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

// PythonWithNATS returns the path of a Python that has nats-py, or ends the test.
func PythonWithNATS(t testing.TB) string {
	t.Helper()
	python := cmp.Or(os.Getenv("WINNOW_TEST_NATS_PYTHON"), "python3")
	if exec.Command(python, "-c", "import nats.js").Run() != nil {
		skipForMissing(t, "a Python with nats-py on PATH, or in WINNOW_TEST_NATS_PYTHON; `make test` installs one")
	}
	return python
}

// DuckDB returns the path of its command line, or ends the test.
func DuckDB(t testing.TB) string {
	t.Helper()
	path, err := exec.LookPath("duckdb")
	if err != nil {
		skipForMissing(t, "duckdb on PATH")
	}
	return path
}

// skipForMissing skips a test, except in CI, where a green run must mean that everything ran.
func skipForMissing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal("this test needs " + what)
	}
	t.Skip("this test needs " + what)
}
