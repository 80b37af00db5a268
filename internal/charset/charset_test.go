package charset

import (
	"errors"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	for _, tt := range []struct {
		name, data, want string
		badLine          int
	}{
		{"", "café \ufffd", "café \ufffd", 0},
		{"", "\ufeffcafé", "café", 0},
		{"", "\xff\xfeo\x00k\x00", "ok", 0},
		{"windows-1252", "caf\xe9", "café", 0},
		{"windows-1252", "\xfe\xff\x00o\x00k", "ok", 0},
		{"GBK", "\xc1\xaa\xcf\xeb", "联想", 0},
		{"utf8", "one\ncaf\xe9", "", 2},
		{"gb18030", "caf\xe9 au lait", "", 1},
	} {
		set, err := Named(tt.name)
		if err != nil {
			t.Fatal(err)
		}
		text, err := set.Decode([]byte(tt.data))
		invalid, isInvalid := errors.AsType[*Error](err)
		switch {
		case tt.badLine == 0 && (err != nil || string(text) != tt.want):
			t.Errorf("%q as %q gives %q, %v; want %q", tt.data, tt.name, text, err, tt.want)
		case tt.badLine > 0 && (!isInvalid || invalid.Line != tt.badLine):
			t.Errorf("%q as %q gives %#v, want an error on line %d", tt.data, tt.name, err, tt.badLine)
		}
	}
}

func TestUnknownNames(t *testing.T) {
	for _, name := range []string{"klingon", "iso-2022-kr"} {
		if _, err := Named(name); err == nil {
			t.Errorf("%s is accepted", name)
		}
	}
}

func TestIsBinary(t *testing.T) {
	for text, want := range map[string]bool{
		"a stray\x00 NUL":                       false,
		"\x1b[1mbold\x1b[0m \x1b[2mdim\x1b[0m":  false,
		strings.Repeat("a\x00", 20):             true,
		strings.Repeat("\x8b\x01abcdefgh", 100): true,
	} {
		if got := IsBinary([]byte(text)); got != want {
			t.Errorf("IsBinary(%.20q) = %t", text, got)
		}
	}
}
