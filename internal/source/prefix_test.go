package source_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"winnow/internal/source"
)

// inBucket serves objects as s3://b, three keys to a page. Unlike the real server of the
// end-to-end tests, and like AWS, it takes any key. A request first goes to before, which may answer it.
func inBucket(t *testing.T, objects map[string]string, before func(http.ResponseWriter, *http.Request) (answered bool)) {
	t.Helper()
	keys := slices.Sorted(maps.Keys(objects))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, exists := objects[strings.TrimPrefix(r.URL.Path, "/b/")]
		switch query := r.URL.Query(); {
		case before != nil && before(w, r):
		case query.Has("list-type"):
			rest := slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
				return !strings.HasPrefix(key, query.Get("prefix")) || fmt.Sprintf("%x", key) <= query.Get("continuation-token")
			})
			fmt.Fprintf(w, "<ListBucketResult><EncodingType>url</EncodingType><IsTruncated>%t</IsTruncated>", len(rest) > 3)
			for _, key := range rest[:min(3, len(rest))] {
				fmt.Fprintf(w, "<Contents><Key>%s</Key><Size>%d</Size></Contents>", url.QueryEscape(key), len(objects[key]))
			}
			if len(rest) > 3 {
				fmt.Fprintf(w, "<NextContinuationToken>%x</NextContinuationToken>", rest[2])
			}
			fmt.Fprint(w, "</ListBucketResult>")
		case exists:
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(server.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	absent := filepath.Join(t.TempDir(), "absent")
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": server.URL, "AWS_MAX_ATTEMPTS": "1",
		"AWS_CONFIG_FILE": absent, "AWS_SHARED_CREDENTIALS_FILE": absent,
	} {
		t.Setenv(name, value)
	}
}

// readUntilError returns the ids that come before the error that must end the reading.
func readUntilError(t *testing.T, input string, mentions ...string) (ids []string) {
	t.Helper()
	r := open(t, source.Options{}, input)
	defer r.Close()
	for doc, err := range r.Documents() {
		if err != nil {
			wantMentions(t, err.Error(), mentions...)
			return ids
		}
		ids = append(ids, doc.ID)
	}
	t.Fatalf("%s was read to its end", input)
	return nil
}

func TestEveryKeyIsADocumentOfItsOwn(t *testing.T) {
	keys := []string{"in/../b.txt", "in/./b.txt", "in//b.txt", "in/a/../b.txt", "in/b.txt", "in/c\x01\n.txt", "in/d +%2B?#.txt"}
	objects := map[string]string{"in": "", "in/": "", "in/e_$folder$": "", "in2/b.txt": "other"}
	for _, key := range keys {
		objects[key] = fmt.Sprintf("the text of %q", key)
	}
	inBucket(t, objects, nil)

	docs := drain(t, open(t, source.Options{}, "s3://b/in"))
	wantIDs(t, docs, keys...)
	for i, doc := range docs {
		if string(doc.Body) != objects[keys[i]] || doc.Path != "s3://b/"+keys[i] {
			t.Errorf("%q is at %q, and holds %q", doc.ID, doc.Path, doc.Body)
		}
	}
	docs = drain(t, open(t, source.Options{}, "s3://b/in/d +%2B?#.txt", "s3://b/in/"))
	if last := docs[len(docs)-1]; last.ID != "d +%2B?#.txt" || !last.Repeat {
		t.Errorf("an object that is named twice is the second time %+v", last)
	}
}

func TestObjectsOfRowsGiveTheDocumentsOfFiles(t *testing.T) {
	book := excelize.NewFile()
	defer book.Close()
	if err := book.SetSheetCol("Sheet1", "A1", &[]string{"text", "a cell"}); err != nil {
		t.Fatal(err)
	}
	workbook, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{
		"in/a.xlsx": workbook.String(), "in/year=2026/b.parquet": parquetOf(t, notes(3)), "large/part-0": parquetOf(t, notes(2000)),
		"small/a.html": "<p>An invoice", "small/b.csv": "item,price\nnails,3\n", "export.dat": "text\na row\n",
	}
	inFolder(t, files)
	inBucket(t, files, nil)
	for input, opts := range map[string]source.Options{
		"in": {}, "in/year=2026/b.parquet": {}, "large": {MaxFileBytes: 10 << 10}, "small": {}, "export.dat": {Format: "csv"},
	} {
		got, want := drain(t, open(t, opts, "s3://b/"+input)), drain(t, open(t, opts, input))
		if !slices.EqualFunc(got, want, func(a, b source.Document) bool {
			return a.Fault == nil && a.ID == b.ID && a.Kind == b.Kind && string(a.Body) == string(b.Body) && string(a.Meta) == string(b.Meta)
		}) {
			t.Errorf("%s gives %.1000s, want %.1000s", input, fmt.Sprint(got), fmt.Sprint(want))
		}
	}
}

func TestATablesLogIsFoundBeforeItsRows(t *testing.T) {
	inBucket(t, map[string]string{"t/data/a.parquet": parquetOf(t, notes(3)), "t/metadata/v1.metadata.json": "{}"}, nil)
	if ids := readUntilError(t, "s3://b/t", "Iceberg"); ids != nil {
		t.Errorf("read %q", ids)
	}
}

func TestAListingThatFailsIsNotTakenToHaveEnded(t *testing.T) {
	inBucket(t, map[string]string{"1": "a", "2": "b", "3": "c", "4": "d"}, func(w http.ResponseWriter, r *http.Request) bool {
		later := r.URL.Query().Has("continuation-token")
		if later {
			w.WriteHeader(http.StatusBadGateway)
		}
		return later
	})
	if ids := readUntilError(t, "s3://b", "list s3://b", "502"); !slices.Equal(ids, []string{"b/1", "b/2", "b/3"}) {
		t.Errorf("read %q", ids)
	}
}

func TestAFewObjectsAreDownloadedAheadAndComeInOrder(t *testing.T) {
	const ahead = 10
	objects := map[string]string{}
	for n := 10; n < 40; n++ {
		objects[fmt.Sprint(n)] = "text"
	}
	var mu sync.Mutex
	started, allStarted := 0, make(chan struct{})
	inBucket(t, objects, func(_ http.ResponseWriter, r *http.Request) bool {
		if !r.URL.Query().Has("list-type") {
			mu.Lock()
			if started++; started == ahead {
				close(allStarted)
			}
			mu.Unlock()
		}
		if r.URL.Path == "/b/10" {
			<-allStarted
		}
		return false
	})
	r := open(t, source.Options{}, "s3://b")
	defer r.Close()
	read := 0
	for doc, err := range r.Documents() {
		mu.Lock()
		if want := fmt.Sprint("b/", 10+read); err != nil || doc.ID != want || started > read+ahead {
			t.Errorf("got %q (%v) after %d downloads, want %q", doc.ID, err, started, want)
		}
		mu.Unlock()
		read++
	}
	if read != len(objects) {
		t.Errorf("read %d documents", read)
	}
}
