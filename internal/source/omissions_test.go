package source_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"winnow/internal/source"
)

func TestARejectThatHidesRowsMakesTheInputIncomplete(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	for n := range 5000 {
		fmt.Fprintf(w, `{"id":%d,"text":"words"}`+"\n", n)
	}
	_ = w.Close()
	table := parquetOf(t, notes(1))
	for name, c := range map[string]struct{ content, mention string }{
		"cut.parquet":     {table[:len(table)/2], "cut short"},
		"damaged.parquet": {strings.Replace(table, "north", "NORTH", 1), "only 0 of 1 rows"},
		"cut.jsonl.gz":    {packed.String()[:packed.Len()/2], "cut short"},
		"cut.json":        {`[{"text":"a"},{"te`, "ends before"},
		"row.jsonl":       {`{"text":"a"}` + "\nbroken\n", ""},
		"old.xls":         {"cells", ""},
	} {
		inFolder(t, map[string]string{"in/" + name: c.content, "in/z.txt": "words"})
		r := open(t, source.Options{}, "in")
		docs := drain(t, r)
		wantFault(t, docs[len(docs)-2], source.Unreadable, name)
		want(t, docs[len(docs)-1:], "in/z.txt|words|")
		if err := r.Incomplete(); c.mention != "" {
			wantMentions(t, fmt.Sprint(err), name, c.mention)
		} else if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
