package sheet

import "testing"

func TestPlainCellsAreNotRounded(t *testing.T) {
	for _, tt := range []struct{ shown, stored, want string }{
		{"00420", "420", "00420"},
		{"1.23456789012346E+18", "1234567890123456789", "1234567890123456789"},
		{"1234567890123460000", "1234567890123456789", "1234567890123456789"},
		{"0.3", "0.30000000000000004", "0.3"},
		{"1.6 kg", "1.55", "1.55 kg"},
		{"$1,299.50 ", "1299.5", "$1,299.50"},
		{"(13%)", "-0.125", "(12.5%)"},
		{"Mar-24", "45352", "Mar-24"},
		{"2024-03-01", "45352", "2024-03-01"},
		{"TRUE", "1", "TRUE"},
	} {
		if got := unrounded(tt.shown, tt.stored); got != tt.want {
			t.Errorf("%s shown as %q gives %q, want %q", tt.stored, tt.shown, got, tt.want)
		}
	}
}
