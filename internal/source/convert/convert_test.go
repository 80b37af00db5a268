package convert

import (
	"context"
	"errors"
	"testing"

	"winnow/internal/source/convert/sample"
)

func TestReads(t *testing.T) {
	for mediaType, reads := range map[string]bool{
		PDF: true, Word: true, Email: true, "Text/HTML; charset=gbk": true, "image/heic": true, "text/plain": false, "": false,
	} {
		if Reads(mediaType) != reads {
			t.Errorf("Reads(%q) is %v", mediaType, !reads)
		}
	}
}

func TestAnEndedContextIsNotTheFilesFault(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, HTML, []byte("x"), Options{MaxTextBytes: 9}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAFileIsReadAsWhatItsBytesAre(t *testing.T) {
	letter := sample.Word(sample.Paragraph("a"))
	for _, tt := range []struct {
		mediaType, file, text string
		pictures              int
	}{{Workbook, letter, "a", 0}, {HTML, letter, "a", 0}, {PDF, sample.PNG(9, 9), "", 1}, {HTML, "BMW for sale, as new", "BMW for sale, as new", 0}} {
		got, err := Read(t.Context(), tt.mediaType, []byte(tt.file), Options{MaxTextBytes: 99})
		if err != nil || got.Text != tt.text || len(got.Pictures) != tt.pictures {
			t.Errorf("as %s: got %q, %d pictures and %v", tt.mediaType, got.Text, len(got.Pictures), err)
		}
	}
}
