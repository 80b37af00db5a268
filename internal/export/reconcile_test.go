package export

import "testing"

func TestIsReplaced(t *testing.T) {
	for row, want := range map[string]bool{
		`{"id":"a"}`: false, `{"stamp":"s0123abcd"}`: false, `{"replaced_revision":""}`: false, `{"record":{"replaced_revision":1}}`: false,
		`{"replaced_revision":1}`: true, `{"Replaced_Revision":"2"}`: true, `{"stamp":"r0123abcd"}`: true,
	} {
		if got := NewCells([]byte(row)).IsReplaced(); got != want {
			t.Errorf("%s: got %t", row, got)
		}
	}
}
