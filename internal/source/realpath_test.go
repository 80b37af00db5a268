//go:build unix

package source_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"winnow/internal/source"
)

// inLinkedFolders makes files that several paths lead to, and returns the working directory with no link in it.
func inLinkedFolders(t *testing.T) string {
	t.Helper()
	inFolder(t, map[string]string{
		"inv/a.txt": "a", "inv/sub/b.txt": "b", "feb/a.txt": "other", "web/p.html": "<p>page</p>",
		"rows/r.jsonl": `{"text":"x"}` + "\n" + `{"text":"x"}` + "\n" + `{"id":"own","text":"y"}`,
	})
	here, err := os.Getwd()
	if err := errors.Join(err, os.Symlink("inv/sub", "short"), os.Symlink("inv/a.txt", "link.txt")); err != nil {
		t.Fatal(err)
	}
	if here, err = filepath.EvalSymlinks(here); err != nil {
		t.Fatal(err)
	}
	return here
}

func TestPathIsTheSameHoweverItIsTyped(t *testing.T) {
	here := inLinkedFolders(t)
	for _, arg := range []string{"inv/sub", "./inv/sub/", "inv/sub/b.txt", "short", "short/b.txt", "short/../sub/b.txt", here + "/short/"} {
		if got := drain(t, open(t, source.Options{}, arg))[0].Path; got != here+"/inv/sub/b.txt" {
			t.Errorf("%s: the path is %q", arg, got)
		}
	}
	if got := drain(t, open(t, source.Options{}, "link.txt"))[0].Path; got != here+"/link.txt" {
		t.Errorf("a link to a file has the path %q", got)
	}
	for _, doc := range drain(t, open(t, source.Options{Stdin: strings.NewReader("a text")}, "rows", "-")) {
		if doc.Path != "" {
			t.Errorf("%s is no file, but has the path %q", doc.ID, doc.Path)
		}
	}
}

func TestFileReachedTwiceIsARepeat(t *testing.T) {
	inLinkedFolders(t)
	read := func(inputs string) []source.Document {
		return drain(t, open(t, source.Options{}, strings.Fields(inputs)...))
	}
	const a, b = "inv/a.txt|a|", "inv/sub/b.txt|b|"
	want(t, read("inv/ inv/a.txt"), a, b, a)
	want(t, read("./inv feb/../inv/sub short"), a, b, b, b)
	want(t, read("inv/a.txt short inv"), "a.txt|a|", "short/b.txt|b|", "a.txt|a|", "short/b.txt|b|")

	rows := read("rows rows/r.jsonl")
	first, second := rows[0].ID+"|x|", rows[0].ID+"#2|x|"
	want(t, rows, first, second, "own|y|", first, second, "own|y|")

	// A file that was rejected because its id was taken has not been read as itself.
	docs := read("inv/a.txt feb/a.txt feb")
	want(t, docs, "a.txt|a|", docs[1].ID+"|unreadable", "feb/a.txt|other|")
	if docs[1].Path != "" {
		t.Errorf("the reject has the path %q", docs[1].Path)
	}

	docs = drain(t, open(t, source.Options{Format: "txt"}, "web", "web/p.html"))
	wantFault(t, docs[1], source.Unreadable, `already read as "web/p.html"`)
}
