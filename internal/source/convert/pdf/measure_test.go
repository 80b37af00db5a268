package pdf_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"winnow/internal/llm"
	"winnow/internal/source/convert"
	"winnow/internal/source/convert/converttest"
)

const sharedData = "../../../../../shared/data"

func readShared(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("the shared data is absent: %v", err)
	} else if err != nil {
		t.Fatal(err)
	}
	return data
}

func textOf(t *testing.T, path string) string {
	t.Helper()
	return converttest.ReadWith(t, convert.PDF, string(readShared(t, path)), convert.Options{MaxTextBytes: converttest.MaxText}).Text
}

func TestLayoutCostsAtMostAFifthMoreTokens(t *testing.T) {
	// unarranged is the estimate for these files' text in drawing order, with one space for every gap.
	const files, unarranged = 14, 8365
	readShared(t, sharedData+"/SOURCES.md")
	paths, _ := filepath.Glob(sharedData + "/*/*/*.pdf")
	tokens := 0
	for _, path := range paths {
		tokens += llm.EstimateTokens(textOf(t, path))
	}
	t.Logf("%d tokens in %d files, which is %.2f times %d", tokens, len(paths), float64(tokens)/unarranged, unarranged)
	if len(paths) != files || 5*tokens > 6*unarranged {
		t.Errorf("want %d files and at most a fifth more", files)
	}
}

func TestAsManyGoldRowsAreOnOneLineAsPdftotextHas(t *testing.T) {
	records := readShared(t, sharedData+"/docubench/records.jsonl")
	if _, err := exec.LookPath("pdftotext"); err != nil {
		t.Skip("pdftotext is not installed")
	}
	var all, ours, theirs int
	for line := range bytes.Lines(records) {
		var record struct {
			File string
			Gold any
		}
		if err := json.Unmarshal(line, &record); err != nil {
			t.Fatal(err)
		}
		if filepath.Ext(record.File) != ".pdf" {
			continue
		}
		path := filepath.Join(sharedData, "docubench", record.File)
		other, err := exec.CommandContext(t.Context(), "pdftotext", "-layout", path, "-").Output()
		if err != nil {
			t.Fatal(err)
		}
		texts := [2][]string{linesOf(textOf(t, path)), linesOf(string(other))}
		for _, row := range rowsOf(record.Gold, false) {
			// A value counts if either text has it on some line.
			row = slices.DeleteFunc(row, func(value string) bool { return onOneLine(texts[0], value)+onOneLine(texts[1], value) == 0 })
			if len(row) > 1 {
				all, ours, theirs = all+1, ours+onOneLine(texts[0], row...), theirs+onOneLine(texts[1], row...)
			}
		}
	}
	t.Logf("of %d gold rows, %d are on one line, and %d with pdftotext -layout", all, ours, theirs)
	if ours < theirs || ours == 0 {
		t.Fail()
	}
}

// rowsOf returns the values of each object that is an item of a list.
func rowsOf(value any, isItem bool) (rows [][]string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			rows = append(rows, rowsOf(item, true)...)
		}
	case map[string]any:
		var row []string
		for _, member := range value {
			switch member := member.(type) {
			case string:
				row = append(row, wordsOf(member))
			case float64:
				row = append(row, wordsOf(strconv.FormatFloat(member, 'f', -1, 64)))
			default:
				rows = append(rows, rowsOf(member, false)...)
			}
		}
		if isItem {
			rows = append(rows, row)
		}
	}
	return rows
}

var wordOrNumber = regexp.MustCompile(`\d+(,\d{3})*(\.\d+)?|\pL+`)

// wordsOf spells a text so that only its words and the values of its numbers count.
func wordsOf(text string) string {
	words := wordOrNumber.FindAllString(strings.ToLower(text), -1)
	for i, word := range words {
		if words[i] = strings.ReplaceAll(word, ",", ""); strings.Contains(word, ".") {
			words[i] = strings.TrimSuffix(strings.TrimRight(words[i], "0"), ".")
		}
	}
	return " " + strings.Join(words, " ") + " "
}

func linesOf(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, wordsOf(line))
	}
	return lines
}

// onOneLine is 1 if a line has all the values, and otherwise 0.
func onOneLine(lines []string, values ...string) int {
	for _, line := range lines {
		if !slices.ContainsFunc(values, func(value string) bool { return !strings.Contains(line, value) }) {
			return 1
		}
	}
	return 0
}
