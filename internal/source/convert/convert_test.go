package convert

import (
	"context"
	"errors"
	"testing"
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
