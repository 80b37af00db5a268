package symbol

import "testing"

func TestFontsHaveEveryCode(t *testing.T) {
	for font, table := range fonts {
		if len(table) != 256-firstCode {
			t.Errorf("%s has %d characters", font, len(table))
		}
	}
}
