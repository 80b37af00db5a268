package source_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"winnow/internal/source"
)

func readRows(t *testing.T, rows ...string) []source.Document {
	t.Helper()
	return readFile(t, "in.jsonl", strings.Join(rows, "\n"), source.Options{})
}

// The value is pinned: a change would make users pay for every such row again.
func TestIDFromContent(t *testing.T) {
	const id = "e531b8cfc12504bc79de"
	const rest = `|no id here|{"shop":"Müller"}`
	want(t, readRows(t,
		`{"text":"no id here","shop":"Müller"}`,
		`{"id":"`+id+`#2","text":"in the way"}`,
		`{"shop":"Müller","id":null,"text":"no id here"}`,
		`{"id":"","text":"no id here","shop":"M\u00fcller"}`,
	), id+rest, id+"#2|in the way|", id+"#3"+rest, id+`#4|no id here|{"shop":"M\u00fcller"}`)

	if other := readRows(t, `{"text":"no id here","shop":"Meier"}`)[0].ID; other == id {
		t.Error("a row about another shop has the same id")
	}
}

func TestRepeatedID(t *testing.T) {
	one, two, three := `{"id":"a","text":"one"}`, `{"id":"a","text":"two"}`, `{"id":"a","text":"three"}`
	docs := readRows(t, one, one, two, three, two)
	second, third := docs[2].ID, docs[3].ID
	want(t, docs, "a|one|", "a|one|", second+"|unreadable", third+"|unreadable", second+"|unreadable")
	wantFault(t, docs[2], source.Unreadable, "in.jsonl, line 3", "in.jsonl, line 1", `"a"`)
	if !strings.HasPrefix(second, "a#") || second == third || string(docs[2].Body) != two {
		t.Errorf("ids %q and %q, body %q", second, third, docs[2].Body)
	}
	if moved := readRows(t, one, three)[1].ID; moved != third {
		t.Errorf("removing other rows changed %q to %q", third, moved)
	}
}

func TestSuffixFitsTheLongestID(t *testing.T) {
	id := strings.Repeat("é", source.MaxIDBytes/2)
	docs := readRows(t, `{"id":"`+id+`","text":"one"}`, `{"id":"`+id+`","text":"two"}`)
	want(t, docs, id+"|one|", docs[1].ID+"|unreadable")
}

func TestClashesAcrossFilesNameBoth(t *testing.T) {
	inFolder(t, map[string]string{
		"jan/note.txt": "one", "feb/note.txt": "two",
		"a.jsonl": "\n" + `{"id":1,"text":"one"}`, "b.jsonl": `{"id":"1","text":"two"}`,
	})
	docs := drain(t, open(t, source.Options{}, "jan/note.txt", "a.jsonl", "feb/note.txt", "b.jsonl"))
	want(t, docs, "note.txt|one|", "1|one|", docs[2].ID+"|unreadable", docs[3].ID+"|unreadable")
	wantFault(t, docs[2], source.Unreadable, "feb/note.txt", filepath.FromSlash("jan/note.txt"))
	wantFault(t, docs[3], source.Unreadable, "b.jsonl, line 1", "a.jsonl, line 2")
}

func writeRows(w io.Writer, count int, text string) {
	for i := range count {
		_, _ = fmt.Fprintf(w, `{"id":"doc-%d","text":"%s","shop":"north"}`+"\n", i, text)
	}
}

func TestIDsAreRememberedBeyondMemory(t *testing.T) {
	const count = 70_000 // more than fit before the table moves to a file
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	var rows strings.Builder
	writeRows(&rows, count, "x")
	writeRows(&rows, 5000, "x")
	rows.WriteString(`{"id":"doc-6000","text":"other"}`)
	docs := drain(t, open(t, source.Options{Stdin: strings.NewReader(rows.String())}, "-"))
	if len(docs) != count+5001 {
		t.Fatalf("%d documents", len(docs))
	}
	wantFault(t, docs[len(docs)-1], source.Unreadable, "line 6001")
	if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func BenchmarkMillionRows(b *testing.B) {
	const count = 1_000_000
	file, err := os.Create(filepath.Join(b.TempDir(), "rows.jsonl"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	buffered := bufio.NewWriter(file)
	writeRows(buffered, count, strings.Repeat(`The Acme X1 weighs 1.6 kg.\n`, 36))
	if err := buffered.Flush(); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		for doc, err := range open(b, source.Options{}, file.Name()).Documents() {
			if err != nil || doc.Fault != nil {
				b.Fatal(err, doc.Fault)
			}
		}
	}
	b.ReportMetric(float64(b.N)*count/b.Elapsed().Seconds(), "rows/s")
}

func TestAnEmailOnStandardInputKeepsTheIDOfItsText(t *testing.T) {
	const email = "From: a@example.com\nMessage-Id: <1@example.com>\n\nTen nails."
	read := func(format string) source.Document {
		return drain(t, open(t, source.Options{Stdin: strings.NewReader(email), Format: format}, "-"))[0]
	}
	row := readFile(t, "a.jsonl", fmt.Sprintf(`{"text":%q}`, email), source.Options{})[0]
	if mail := read(""); mail.MediaType == "" || mail.ID != row.ID || string(mail.FormerBody) != email {
		t.Errorf("got %+v, want an e-mail with the id %s", mail, row.ID)
	}
	if text := read("txt"); text.MediaType != "" {
		t.Errorf("--format txt gives %s", text.MediaType)
	}
}
