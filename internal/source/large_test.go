//go:build unix

package source_test

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"winnow/internal/source"
)

func TestAnOversizedFileIsRefusedUnread(t *testing.T) {
	starts := map[string]string{
		"a.txt": "", "b": "some text\n", "c.md": "# A", "d.pdf": "%PDF-", "e.xlsx": "PK", "f.csv": "", "g.zip": "PK", "h.jsonl.gz": "", "i.parquet": "",
	}
	inFolder(t, nil)
	for name, start := range starts {
		write(t, "d/"+name, start)
		if err := os.Truncate("d/"+name, 10<<30); err != nil { // sparse
			t.Fatal(err)
		}
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	docs := drain(t, open(t, source.Options{}, "d", "d/a.txt"))
	runtime.ReadMemStats(&after)

	want(t, docs, "d/a.txt|too_long", "d/b|too_long", "d/c.md|too_long", "d/d.pdf|too_long", "d/e.xlsx|too_long", "d/f.csv|too_long",
		"d/g.zip|unreadable", "d/h.jsonl.gz|unreadable", "d/i.parquet|unreadable", "d/a.txt|too_long")
	for _, doc := range docs {
		if len(doc.Body) != 4<<10 {
			t.Errorf("%s: kept %d bytes", doc.ID, len(doc.Body))
		}
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > source.DefaultMaxFileBytes {
		t.Errorf("allocated %d bytes, which is enough to have read one", used)
	}
}

func TestALongFirstRowStillTellsTheFormat(t *testing.T) {
	text := strings.Repeat("long ", 300_000)
	docs := readFile(t, "rows.txt", `{"id":"a","text":"`+text+`"}`+"\n"+`{"id":"b","text":"x"}`, source.Options{})
	if len(docs) != 2 || string(docs[0].Body) != text {
		t.Errorf("read %d documents, the first as %s", len(docs), docs[0].Kind)
	}
}
