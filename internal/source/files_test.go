//go:build unix

package source_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"winnow/internal/source"
)

func TestTextFiles(t *testing.T) {
	for _, text := range []string{
		"  Café\r\n联想\r\n\r\n", "a\x00b", "BMW X5", "\x1b[32mok\x1b[0m \x1b[31mno\x1b[0m", `{"level":"info"}`,
		"See:\n" + `{"text":"quoted"}`, "A real \ufffd", "A fixed-width field of an old export" + "\x00\x00\x00\x00\x00",
	} {
		want(t, readFile(t, "in.txt", text, source.Options{}), "in.txt|"+text+"|")
		want(t, readFile(t, "in.txt", "\ufeff"+text, source.Options{}), "in.txt|"+text+"|")
		want(t, readFile(t, "in.txt", encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), text), source.Options{}), "in.txt|"+text+"|")
	}
}

func TestOtherFilesAreNeverSentAsText(t *testing.T) {
	unmarked := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	tests := []struct{ name, content, encoding, cause string }{
		{"empty.txt", "", "", "holds no text"},
		{"zeros.txt", "\x00\x00\x00\x00\x00", "", "holds no text"},
		{"latin.txt", "one\ncaf\xe9", "", "on line 2, the text is not valid UTF-8 (byte 0xE9): name the file's encoding with --encoding"},
		{"latin-too.txt", "caf\xe9", "utf-8", "--encoding"},
		{"wrong.txt", "caf\xe9 au lait", "gb18030", "not valid gb18030"},
		{"unmarked.txt", encode(t, unmarked, "The Acme X1"), "", "utf-16le"},
		{"unmarked.jsonl", encode(t, unmarked, `{"text":"a"}`+"\n"+`{"text":"b"}`), "", "utf-16le"},
		{"empty.json", "", "", "holds no text"},
		{"fenced.json", "```json\n[\n{\n\"text\": \"a\"\n}\n]\n```", "", "fences"},
		{"empty.csv", "", "", "holds no text"},
		{"empty.pdf", "", "", "is empty"},
		{"cut.jsonl.gz", "\x1f\x8b", "", "cut short"},
		{"plain.csv.gz", "id,text\n1,not packed", "", "not gzip"},
		{"locked.xlsx", "\xd0\xcf\x11\xe0", "", "encrypted"},
		{"photo.HEIC", "anything", "", "PNG or JPEG"},
		{"letter.txt", `{\rtf1\ansi Hello}`, "", "RTF"},
		{"book.xlsx", "PK\x03\x04", "", "damaged"},
		{"packed.jsonl", "\x1f\x8b\x08\x00\x00\x00\x00\x00\n\xff\n\x01", "", "gzip"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			docs := readFile(t, tt.name, tt.content, source.Options{Encoding: tt.encoding})
			want(t, docs, tt.name+"|unreadable")
			wantFault(t, docs[0], source.Unreadable, tt.name, tt.cause)
			if string(docs[0].Body) != tt.content {
				t.Errorf("kept %q", docs[0].Body)
			}
		})
	}
}

func TestFileLimits(t *testing.T) {
	inFolder(t, map[string]string{"d/fits.txt": "1234567890", "d/text.txt": "12345678901", "d/vast.txt": "start"})
	if err := os.Truncate("d/vast.txt", 1<<36); err != nil { // sparse, and far too large to read
		t.Fatal(err)
	}
	docs := drain(t, open(t, source.Options{MaxTextBytes: 10, MaxFileBytes: 1 << 20}, "d"))
	want(t, docs, "d/fits.txt|1234567890|", "d/text.txt|too_long", "d/vast.txt|too_long")
	wantFault(t, docs[2], source.TooLong, "1 MiB")
	if len(docs[1].Body) != 10 || len(docs[2].Body) != 10 {
		t.Errorf("kept %q and %q", docs[1].Body, docs[2].Body)
	}
}

func TestFileIDsStartAtTheArgument(t *testing.T) {
	inFolder(t, map[string]string{"top/my docs/sub/联想 x.txt": "x"})
	t.Chdir("top/my docs")
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for _, arg := range []string{".", "./", "../my docs/", "sub/..", here} {
		want(t, drain(t, open(t, source.Options{}, arg)), "my docs/sub/联想 x.txt|x|")
	}
	want(t, drain(t, open(t, source.Options{}, "sub/联想 x.txt")), "联想 x.txt|x|")
}

func TestFolder(t *testing.T) {
	inFolder(t, map[string]string{
		"d/b.md": "b", "d/a/z.txt": "z", "d/c.jsonl": `{"id":"row","text":"r"}`, "d/e.parquet": "PAR1", "d/f.json": `[{"id":"f","text":"x"}]`,
		"d/last night.jsonl": `{"id":"a","status":"succeeded","record":{}}`,
		"d/.DS_Store":        "x", "d/.git/config": "x", "d/Thumbs.db": "x", "d/~$draft.docx": "x",
		"d/data/log": "x", "d/winnow.yaml": "x", "d/stdout.jsonl": `{"status":"succeeded"}`,
	})
	stdout, err := os.Stat("d/stdout.jsonl")
	if err := errors.Join(err,
		os.Symlink("b.md", "d/link.txt"), os.Symlink("gone", "d/lost.txt"), os.Symlink("..", "d/loop"),
		os.Symlink("d/winnow.yaml", "config.yaml"), syscall.Mkfifo("d/pipe", 0o600),
	); err != nil {
		t.Fatal(err)
	}
	r := open(t, source.Options{Skip: []string{"d/data/", "config.yaml", "d/later.txt"}, SkipFiles: []os.FileInfo{stdout}}, "d")
	write(t, "d/later.txt", "output")
	docs := drain(t, r)
	want(t, docs, "d/a/z.txt|z|", "d/b.md|b|", "row|r|", "d/e.parquet|unreadable", "f|x|", "d/link.txt|b|", "d/lost.txt|unreadable")
	wantFault(t, docs[3], source.Unreadable, "d/e.parquet", "cut short")
	if r.Skipped() != 11 {
		t.Errorf("skipped %d, want 11", r.Skipped())
	}
}

func TestAwkwardFileNames(t *testing.T) {
	deep := "d/" + strings.Repeat(strings.Repeat("é", 100)+"/", 6)
	inFolder(t, nil)
	err := os.MkdirAll(deep, 0o700)
	for _, name := range []string{"d/caf\xe8", "d/caf\xe9", deep + "a", deep + "b"} {
		err = errors.Join(err, os.WriteFile(name, []byte("x"), 0o600))
	}
	if err != nil {
		t.Skipf("this file system refuses such names: %v", err)
	}
	docs := drain(t, open(t, source.Options{}, "d"))
	want(t, docs, "d/caf%E8|x|", "d/caf%E9|x|", docs[2].ID+"|x|", docs[3].ID+"|x|")
	if docs[3].Repeat {
		t.Error("two long paths share an id")
	}
}

func TestPipeNamedByPath(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	_, err = io.WriteString(writer, `{"id":1,"text":"a"}`+"\n"+`{"id":2,"text":"b"}`)
	if err := errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	want(t, drain(t, open(t, source.Options{}, fmt.Sprintf("/dev/fd/%d", reader.Fd()))), "1|a|", "2|b|")
}

func TestAFileToConvertTravelsAsItIs(t *testing.T) {
	for _, tt := range []struct{ name, content, encoding, mediaType string }{
		{"a.pdf", "%PDF-1.4 \xff", "gbk", "application/pdf"},
		{"a.xlsx", "%PDF-1.4", "", "application/pdf"},
		{"a.docx", "%PDF-1.4", "", "application/pdf"},
		{"download", "%PDF-1.4 in ASCII alone", "", "application/pdf"},
		{"page.html", "<p>café</p>", "windows-1252", "text/html"},
		{"page.html", "<p>caf\xe9</p>", "windows-1252", "text/html; charset=windows-1252"},
		{"scan.txt", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00", "windows-1252", "image/png"},
	} {
		t.Run(tt.mediaType, func(t *testing.T) {
			doc := readFile(t, tt.name, tt.content, source.Options{Encoding: tt.encoding})[0]
			if string(doc.Body) != tt.content || doc.MediaType != tt.mediaType || doc.Modified.IsZero() {
				t.Errorf("got %+v", doc)
			}
		})
	}
}
