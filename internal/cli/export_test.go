package cli

import (
	"strings"
	"testing"
)

func TestBinaryFormatsAreNotWrittenToATerminal(t *testing.T) {
	for _, format := range []string{"xlsx", "parquet"} {
		var f exportFlags
		f.Format = format
		if err := f.chooseFormat(false, true); err == nil || !strings.Contains(err.Error(), format+" is not text") {
			t.Errorf("%s: %v", format, err)
		}
	}
}
