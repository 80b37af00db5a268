package verbatim

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

// unescape may differ from encoding/json only where that puts U+FFFD.
func FuzzUnescape(f *testing.F) {
	f.Add(`a\n\\u00e9\u00e9\ud83d\ude00\"\b\f\r\t\/`)
	f.Add(`\ud83d\n\udc00\ud83d`)
	f.Fuzz(func(t *testing.T, inside string) {
		var want string
		if json.Unmarshal([]byte(`"`+inside+`"`), &want) != nil {
			return
		}
		got := unescape([]byte(inside))
		if got != want && (utf8.ValidString(got) || !strings.ContainsRune(want, utf8.RuneError)) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
