// Package converttest has the helpers that the converters' tests share.
package converttest

import (
	"errors"
	"strings"
	"testing"

	"winnow/internal/content"
	"winnow/internal/source/convert"
)

// MaxText is the limit on text in these tests.
const MaxText = 1 << 20

// Default is the default setting of a task that has a model that sees images.
var Default = convert.Options{MaxTextBytes: MaxText, SeesImages: true}

// Read converts a file with [Default].
func Read(t testing.TB, mediaType, file string) content.Content {
	t.Helper()
	return ReadWith(t, mediaType, file, Default)
}

// ReadWith converts a file.
func ReadWith(t testing.TB, mediaType, file string, options convert.Options) content.Content {
	t.Helper()
	got, err := convert.Read(t.Context(), mediaType, []byte(file), options)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

// Want checks the text, and the number of pictures.
func Want(t testing.TB, got content.Content, text string, pictures int) {
	t.Helper()
	if got.Text != text || len(got.Pictures) != pictures {
		t.Fatalf("got  %q and %d pictures\nwant %q and %d", got.Text, len(got.Pictures), text, pictures)
	}
}

// WantError checks that a file is refused for a cause, and whether that is its size.
func WantError(t testing.TB, mediaType, file, cause string, isTooLong bool) {
	t.Helper()
	_, err := convert.Read(t.Context(), mediaType, []byte(file), Default)
	if err == nil || !strings.Contains(err.Error(), cause) || errors.Is(err, convert.ErrTooLong) != isTooLong {
		t.Errorf("got %v, want %q (too long: %v)", err, cause, isTooLong)
	}
}
