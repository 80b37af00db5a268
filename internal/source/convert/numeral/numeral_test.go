package numeral

import "testing"

func TestFormat(t *testing.T) {
	for _, c := range []struct {
		format string
		n      int
		want   string
	}{
		{"decimalZero", 7, "07"}, {"none", 1, ""}, {"unheardOf", 7, "7"},
		{"lowerLetter", 28, "bb"}, {"upperLetter", 0, "0"}, {"upperLetter", 2_000_000_000, "2000000000"}, {"chicago", 6, "††"},
		{"upperRoman", 1994, "MCMXCIV"}, {"lowerRoman", 9, "ix"},
		{"ordinal", 12, "12th"}, {"ordinal", 23, "23rd"}, {"cardinalText", 40, "Forty"}, {"ordinalText", 20, "Twentieth"}, {"ordinalText", 21, "Twenty-first"},
		{"chineseCounting", 11, "十一"}, {"chineseCountingThousand", 101, "一百零一"}, {"japaneseCounting", 110, "百十"}, {"chineseLegalSimplified", 12, "壹拾贰"},
		{"decimalFullWidth", 10, "１０"}, {"decimalEnclosedCircle", 20, "⑳"}, {"decimalEnclosedCircle", 21, "21"}, {"ganada", 2, "나"},
	} {
		if got := Format(c.format, c.n); got != c.want {
			t.Errorf("%s of %d: got %q, want %q", c.format, c.n, got, c.want)
		}
	}
}
