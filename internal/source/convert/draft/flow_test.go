package draft

import (
	"strings"
	"testing"
)

// play runs steps that are separated by commas. A step is a call, or text after the letters of its style and a colon.
func play(t *testing.T, steps string) string {
	t.Helper()
	d := New(Options{MaxTextBytes: 1000})
	f := NewFlow(d)
	calls := map[string]func(){"row": f.StartRow, "cell": f.StartCell, "end": f.EndRow, "line": func() { f.Separate(LineGap) }}
	for step := range strings.SplitSeq(steps, ",") {
		letters, text, isText := strings.Cut(step, ":")
		if !isText {
			calls[step]()
			continue
		}
		f.Style = 0
		for _, letter := range letters {
			f.Style |= map[rune]Style{'s': Struck, 'r': Raised, 'l': Lowered}[letter]
		}
		if strings.Contains(letters, "v") {
			f.Verbatim(text)
		} else {
			f.Words(text)
		}
	}
	if f.Err() != nil {
		t.Fatal(f.Err())
	}
	return d.text.String()
}

func TestFlowMarksStylesAndNestsTables(t *testing.T) {
	for steps, want := range map[string]string{
		"s:12,s:00,:900":                "~~1200~~900",
		"s:old ,s:price ,:new":          "~~old price~~ new",
		"sv:old ,sv:price,v: new":       "~~old price~~ new",
		"s:a,line,s:b":                  "~~a~~\n~~b~~",
		"sv:a\n b\n,:c":                 "~~a~~\n ~~b~~\nc",
		":a,s: ,:b":                     "a b",
		":$19,r:9,r:9,: each":           "$19^99 each",
		":x,r:n,r:+1":                   "x^(n+1)",
		":10,r:6,:m":                    "10^(6)m",
		":10,r:-3,:.":                   "10^(-3).",
		"s:10,sr:6,s:m,:!":              "~~10^(6)m~~!",
		":1,r:s,r:t,: Acme,r:®":         "1st Acme®",
		":H,l:2,:O 101,l:2,: x,l:i":     "H2O 101_2 x_i",
		":x,l:1,:5":                     "x_(1)5",
		"row,cell,s:a,cell,s:b,end":     "| ~~a~~ | ~~b~~ |",
		"row,cell,cell,:a|b,cell,end":   `| | a\|b | |`,
		"row,cell,row,cell,end,end,:a":  "a",
		"row,cell,row,cell,:a,end,end":  "| {a} |",
		"row,cell,:1,r:2,cell,r:3,end":  "| 1^2 | ^3 |",
		"cell,end,:no row is open here": "no row is open here",
		"row,cell,cell,:in,row,cell,:a,cell,cell,:b,end,row,cell,cell,:c,cell,end,cell,cell,:z,end": "| | in {a; ; b} {; c; } | | z |",
	} {
		if got := play(t, steps); got != want {
			t.Errorf("%s: got %q, want %q", steps, got, want)
		}
	}
}
