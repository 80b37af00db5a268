package split

import (
	"fmt"
	"strings"
	"testing"
)

// numbered writes a row for each number from 1 to last. In its format, # is the number and @ a word for it.
func numbered(format string, last int) string {
	var b strings.Builder
	for n := 1; n <= last; n++ {
		b.WriteString(strings.NewReplacer("#", fmt.Sprint(n), "@", nameOf(n)).Replace(format) + "\n")
	}
	return b.String()
}

func nameOf(n int) string {
	return string([]byte{'K', "aeiou"[n%5], "bdfglmnprs"[n/5%10], "aeiou"[n/50%5], 'x'})
}

func TestAPartGetsTheHeaderOfItsTable(t *testing.T) {
	const header, line = "| Item | Qty | Price |\n", "| Bolt # | # | 1#.50 |"
	body := numbered(line, 60)
	const nextPage = "Acme Ltd\t1/2\fAcme Ltd | Invoice 77\n\n"
	for name, c := range map[string]struct{ before, header, after string }{
		"bars":                         {"Invoice\n\n", header, body},
		"a separator row":              {"", "| Item | 7 | 3 |\n|---|--:|:-:|\n", body},
		"two rows":                     {"", "| | Sold | |\n" + header, body},
		"years":                        {"", "| Item | 2024 | 2023 |\n", body},
		"dates":                        {"", "| | 31.12.2024 | 31.12.2023 |\n", body},
		"sizes":                        {"", "| Style | 36 | 38 | 40 |\n", numbered("| Coat # | 3 | 0 | # |", 60)},
		"words alone":                  {"", "| Name | Town |\n", numbered("| @ | Old @ton |", 90)},
		"a sheet with a preamble":      {"| Invoice | | |\n| To | Acme | |\n| Number | 77 | |\n", header, body},
		"the second table":             {"| Tax | Rate | Sum |\n" + numbered(line, 30) + "\nLines\n", header, body},
		"a narrower second table":      {header + numbered(line, 30), "| Tax | Rate |\n", numbered("| T# | # |", 80)},
		"captions and sections":        {"", header, numbered(line, 9) + "Washers\n| Zinc | | |\n| Nut | n/a | n/a |\n" + body},
		"pages, with it repeated":      {"", header, numbered(line, 25) + nextPage + header + body},
		"pages, without it":            {"", header, numbered(line, 25) + nextPage + body},
		"a PDF's rows":                 {"Acme Ltd | Invoice\nDate | 02.01.2024\n\n", "Item | Qty | Price\n", numbered("Bolt # | # | 1#.50", 25) + nextPage + body},
		"a page with a column less":    {"", "Date\tItem\tQty\tPrice\n", numbered("| May | Bolt # | | 1#.50 |", 25) + nextPage + numbered("May Bolt #\t#\t1#.50", 60)},
		"after scans":                  {"", header, numbered(line, 25) + "Page 1\f\f\f" + body},
		"after a blank page":           {"", "|Item| | |Qty|Price|\n", numbered("|Bolt #| | |#|1#.50|", 25) + "\fLeft blank.\f" + numbered("Bolt #\t#\t1#.50", 60)},
		"commas":                       {"", "Item,Qty,Price\n", numbered(`"Bolt, size #",#,1#.50`, 60)},
		"semicolons":                   {"", "Artikel;Menge;Preis\n", numbered("Schraube #;#;1#,50\r", 60)},
		"tabs":                         {"", "Item\tQty\tPrice\n", numbered("Bolt #\t\t1#.50", 90)},
		"columns set with blanks":      {"Acme Ltd      Invoice 77\n\n", "Item       Paid in    Paid out   Balance\n", numbered("Bolt #                1#.50      #00", 60)},
		"no header":                    {"", "", body},
		"no header, after another":     {header + numbered(line, 5) + "\n# Other\n", "", body},
		"prose":                        {"", "", numbered("Well, @ came; he paid 1,#00.  Then @ left.", 60)},
		"prose with numbers":           {"", "", numbered("Room @ has about 7,416 square feet", 70)},
		"no header, and no first cell": {"", "", numbered("| | # | Nut |", 90)},
		"prose after a table":          {header + numbered(line, 5), "", numbered("This is sentence # of the terms.", 90)},
	} {
		text := c.before + c.header + c.after
		parts, start, checked := Divide(text, nil, 200, 40), 0, 0
		for i, part := range parts {
			if start -= part.Shared; start > len(c.before) && !strings.HasPrefix(part.Text, header) {
				if checked++; part.Header != c.header {
					t.Errorf("%s: part %d has the header %q, want %q", name, i+1, part.Header, c.header)
				}
			}
			start += len(part.Text)
		}
		if checked < 2 || parts[0].Header != "" {
			t.Errorf("%s: %d parts were checked, and the first has the header %q", name, checked, parts[0].Header)
		}
	}
}

func TestARowOfWordsDoesNotDisplaceTheHeader(t *testing.T) {
	const header, words = "| Item | Price |\n", "| Washer | free |\n"
	parts := Divide(header+numbered("| Bolt # | # |", 5)+words+numbered("| Nut # | # |", 60), nil, 200, 40)
	if got := parts[len(parts)-1].Header; got != header+words {
		t.Errorf("got the header %q", got)
	}
}
