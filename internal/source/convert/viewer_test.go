package convert

import (
	"errors"
	"image"
	"slices"
	"testing"

	"winnow/internal/source/convert/raster"
	"winnow/internal/source/convert/sample"
)

// counted is a file that counts how often it is loaded.
func counted(data string, loads *int) File {
	return File{Key: data, Load: func() ([]byte, error) {
		*loads++
		return []byte(data), nil
	}}
}

func TestAViewerOpensAFileOnce(t *testing.T) {
	viewer, loads := NewViewer(), 0
	defer viewer.Close()
	file := counted(sample.PDFExtras{Page: "/Rotate 90"}.PDF(sample.Text("One"), sample.Text("Two")), &loads)
	if sizes, err := viewer.Sizes(t.Context(), file); err != nil || !slices.Equal(sizes, []image.Point{{800, 600}, {800, 600}}) {
		t.Errorf("got the sizes %v and %v", sizes, err)
	}
	for n := 1; n <= 2; n++ {
		if page, err := viewer.Draw(t.Context(), file, n); err != nil || raster.Size(page.Data) != image.Pt(2000, 1500) {
			t.Errorf("page %d: got %v pixels and %v", n, raster.Size(page.Data), err)
		}
	}
	if _, err := viewer.Draw(t.Context(), file, 3); !errors.Is(err, ErrNoSuchPage) || loads != 1 {
		t.Errorf("got %v after %d loads", err, loads)
	}
}

func TestAViewerKeepsOnlyTheLatestFilesOpen(t *testing.T) {
	viewer, loads := NewViewer(), 0
	defer viewer.Close()
	for _, width := range []int{1, 2, 3, 4, 1, 5, 1, 2} {
		sizes, err := viewer.Sizes(t.Context(), counted(sample.PNG(width, 1), &loads))
		if err != nil || !slices.Equal(sizes, []image.Point{{width, 1}}) {
			t.Errorf("file %d: got the sizes %v and %v", width, sizes, err)
		}
	}
	if loads != 6 || len(viewer.idle) != mostOpen {
		t.Errorf("got %d loads, and %d files are open", loads, len(viewer.idle))
	}
}

func TestAViewerDrawsAPageOnce(t *testing.T) {
	viewer, loads := NewViewer(), 0
	for _, width := range []int{1, 2, 1, 2} {
		page, err := viewer.Draw(t.Context(), counted(sample.PNG(width, 1), &loads), 1)
		if err != nil || raster.Size(page.Data).X != width {
			t.Errorf("file %d: got %v pixels and %v", width, raster.Size(page.Data), err)
		}
		viewer.Close()
	}
	if loads != 2 {
		t.Errorf("got %d loads", loads)
	}
}

type panickyPages struct {
	imagePages
	closed *bool
}

func (panickyPages) Sizes() ([]image.Point, error) { panic("a damaged file") }
func (p panickyPages) Close()                      { *p.closed = true }

func TestAViewerClosesAFileThatMadeItPanic(t *testing.T) {
	viewer, closed := NewViewer(), false
	viewer.keep("a", panickyPages{closed: &closed})
	if _, err := viewer.Sizes(t.Context(), File{Key: "a"}); err == nil || !closed || len(viewer.idle) > 0 {
		t.Errorf("got %v, closed is %t, and %d files are open", err, closed, len(viewer.idle))
	}
}

func TestAViewerTellsADamagedFileFromOneThatCannotBeLoaded(t *testing.T) {
	viewer := NewViewer()
	defer viewer.Close()
	if _, err := viewer.Sizes(t.Context(), counted("%PDF-1.4 and no more", new(int))); !IsFilesFault(t.Context(), err) {
		t.Errorf("a damaged file gave %v", err)
	}
	away := File{Load: func() ([]byte, error) { return nil, errors.New("the ledger is away") }}
	if _, err := viewer.Sizes(t.Context(), away); err == nil || IsFilesFault(t.Context(), err) {
		t.Errorf("a file that cannot be loaded gave %v", err)
	}
}
