package source_test

import (
	"archive/zip"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
	"testing"

	"winnow/internal/source"
	"winnow/internal/source/convert/sample"
)

type entry struct {
	name, content string
	alter         func(*zip.FileHeader)
}

// stored is an archive whose entries need not be valid.
func stored(t *testing.T, entries ...entry) string {
	t.Helper()
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for _, e := range entries {
		size := uint64(len(e.content))
		header := &zip.FileHeader{Name: e.name, CRC32: crc32.ChecksumIEEE([]byte(e.content)), CompressedSize64: size, UncompressedSize64: size}
		if e.alter != nil {
			e.alter(header)
		}
		w, err := archive.CreateRaw(header)
		if err == nil {
			_, err = io.WriteString(w, e.content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestAZipArchiveIsAFolder(t *testing.T) {
	inFolder(t, map[string]string{"in/inv.zip": sample.Zip(map[string]string{
		"may.txt": "one", "may/": "", "may/a.txt": "two", "rows.csv": "id,text\nr,three\n", "bank.csv": statement, "z.pdf": "%PDF-",
		"more.ZIP": sample.Zip(map[string]string{"b.txt": "four"}), "__MACOSX/may/._a.txt": "x", "may/Thumbs.db": "x",
	})})
	r := open(t, source.Options{}, "in/inv.zip")
	named := drain(t, r)
	want(t, named, "inv.zip/bank.csv|"+statement+"|", "inv.zip/may/a.txt|two|", "inv.zip/may.txt|one|", "inv.zip/more.ZIP/b.txt|four|", "r|three|", "inv.zip/z.pdf|%PDF-|")
	listed := drain(t, open(t, source.Options{}, "in"))
	if listed[1].ID != "in/inv.zip/may/a.txt" || listed[1].Path != named[1].Path || !strings.HasSuffix(named[1].Path, "/in/inv.zip/may/a.txt") || r.Skipped() != 2 {
		t.Errorf("got %q at %q and %q, and skipped %d", listed[1].ID, listed[1].Path, named[1].Path, r.Skipped())
	}
}

func TestNamesInAnArchive(t *testing.T) {
	file := stored(t, entry{name: "../../a.txt", content: "1"}, entry{name: "/a.txt", content: "2"}, entry{name: `./b\c.txt`, content: "3"},
		entry{name: "caf\x82.txt", content: "4"}, entry{name: "d\x00.txt", content: "5"})
	want(t, readFile(t, "in.zip", file, source.Options{}),
		"in.zip/a.txt|1|", "in.zip/a.txt#2|2|", "in.zip/b/c.txt|3|", "in.zip/caf%82.txt|4|", "in.zip/d%00.txt|5|")
}

func TestABadEntrySparesItsNeighbours(t *testing.T) {
	damage := func(h *zip.FileHeader) { h.CRC32++ }
	for _, tt := range []struct {
		entry
		reason, cause string
	}{
		{entry{"a.txt", "x", func(h *zip.FileHeader) { h.Flags |= 1 }}, source.Unreadable, "encrypted"},
		{entry{"a.txt", "x", func(h *zip.FileHeader) { h.Method = 14 }}, source.Unreadable, "method"},
		{entry{"a.txt", "x", damage}, source.Unreadable, "damaged"},
		{entry{"a.csv", "id,text\n1,x\n", damage}, source.Unreadable, "damaged"},
		{entry{"a.txt", "longer", func(h *zip.FileHeader) { h.UncompressedSize64 = 1 }}, source.Unreadable, "damaged"},
		{entry{"a.txt", "x", func(h *zip.FileHeader) { h.UncompressedSize64 = 1 << 63 }}, source.TooLong, "limit"},
		{entry{"a.zip", "no archive", nil}, source.Unreadable, "not zip"},
	} {
		t.Run(tt.name+" "+tt.cause, func(t *testing.T) {
			docs := readFile(t, "in.zip", stored(t, tt.entry, entry{name: "b.txt", content: "good"}), source.Options{})
			want(t, docs, "in.zip/"+tt.name+"|"+tt.reason, "in.zip/b.txt|good|")
			wantFault(t, docs[0], tt.reason, "in.zip/"+tt.name, tt.cause)
		})
	}
}

func TestAnArchiveThatCannotBeReadIsOneReject(t *testing.T) {
	many, nested := map[string]string{}, "x"
	for i := range 20 {
		many[fmt.Sprint(i, ".txt")] = strings.Repeat(" ", 1<<20)
	}
	for range 4 {
		nested = sample.Zip(map[string]string{"z.zip": nested})
	}
	for _, tt := range []struct{ content, want, cause string }{
		{"PK", "in.zip|unreadable", "damaged"},
		{sample.Zip(nil), "in.zip|unreadable", "no files"},
		{sample.Zip(many), "in.zip|too_long", "unpacks"},
		{nested, "in.zip/z.zip/z.zip/z.zip|too_long", "inside"},
	} {
		t.Run(tt.cause, func(t *testing.T) {
			docs := readFile(t, "in.zip", tt.content, source.Options{MaxFileBytes: 2 << 20})
			want(t, docs, tt.want)
			wantMentions(t, docs[0].Fault.Message, tt.cause)
		})
	}
}
