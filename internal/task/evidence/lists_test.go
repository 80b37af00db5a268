package evidence_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"winnow/internal/task/evidence"
)

// items turns "Bolt 2; Nut 5" into a list of objects with the members a, b and so on. An underscore stands for a space.
func items(text string) (list []any) {
	for item := range strings.SplitSeq(text, "; ") {
		members := map[string]any{}
		for i, word := range strings.Fields(item) {
			var value any = strings.ReplaceAll(word, "_", " ")
			if json.Valid([]byte(word)) {
				value = decode(word)
			}
			members[string(rune('a'+i))] = value
		}
		list = append(list, members)
	}
	return list
}

func refused(document string, record any, paths ...string) string {
	_, missing := evidence.Find(document, record, paths)
	var refused []string
	for _, m := range missing {
		refused = append(refused, m.Path)
	}
	return strings.Join(refused, " ")
}

const letterhead = "Acme, 5 Mill Lane, floor 2, room 7, desk 9\n"

func TestSwappedValuesFailInEveryLayout(t *testing.T) {
	t.Parallel()
	names, quantities, prices := []string{"Bolt", "Nut", "Washer", "Hinge"}, []int{2, 5, 7, 1}, []string{"1.50", "0.25", "0.75", "8.00"}
	for _, format := range []string{
		"| %[4]d | %[1]s | %[2]d | %[3]s |\n", "|%[1]s|%[2]d|%[3]s|\n", "%-10[1]s  %3[2]d  %6[3]s\n", "%[2]d x %[1]s %[3]s\n", "%[1]s,%[2]d,%[3]s\n", "%[1]s\t%[2]d\t%[3]s\n",
		"%[1]s\n    %[2]d pcs    %[3]s\n", "Item: %[1]s\nQuantity: %[2]d\nPrice: %[3]s\n\n", "Quantity: %[2]d\nPrice: %[3]s\nItem: %[1]s\n\n",
		"%[4]d. %[1]s\n   quantity %[2]d at %[3]s\n",
		"<line>\n <qty>%[2]d</qty>\n <name>%[1]s</name>\n <price>%[3]s</price>\n</line>\n", "<l><name>%[1]s</name><qty>%[2]d</qty><price>%[3]s</price></l>",
		`{"name":"%[1]s","qty":%[2]d,"price":%[3]s},`, "We ordered %[2]d of the %[1]s at $%[3]s each. ",
	} {
		for size := 2; size <= len(names); size++ {
			document, right := letterhead, []string{}
			for i := range size {
				document += fmt.Sprintf(format, names[i], quantities[i], prices[i], i+11)
				right = append(right, fmt.Sprint(names[i], " ", quantities[i], " ", prices[i]))
			}
			record := items(strings.Join(right, "; "))
			for range 2 {
				if got := refused(document, record, "[]"); got != "" {
					t.Errorf("%v in %q: refused %s", record, document, got)
				}
				slices.Reverse(record)
			}
			for _, field := range []string{"b", "c"} {
				for i := range size {
					for j := range i {
						a, b := record[i].(map[string]any), record[j].(map[string]any)
						a[field], b[field] = b[field], a[field]
						if refused(document, record, "[]") == "" || refused(document, record, field) == "" {
							t.Errorf("%v in %q passes", record, document)
						}
						a[field], b[field] = b[field], a[field]
					}
				}
			}
		}
	}
}

func TestLists(t *testing.T) {
	t.Parallel()
	const (
		table      = letterhead + "| 1 | Bolt M5 | 2 | 1.50 |\n| 2 | Nut | 5 | 0.25 |\n| 3 | Washer | 1 | 0.75 |\n| 4 | Hinge | 3 | 8.00 |\n| | Total | | 28.00 |"
		transposed = "Plans: Basic and more\n| Plan | Basic | Plus | Pro |\n| Seats | 1 | 5 | 20 |\n| Price | 10 | 20 | 50 |"
		merged     = "| 5 Mar 2024 | Tea | 2 |\n| | Cake | 3 |\n| 6 Mar 2024 | Soup | 4 |\n| | Bread | 5 |"
		crossed    = "| | Jan | Feb |\n| Tea | 5 | 7 |\n| Cake | 7 | 5 |"
		single     = letterhead + "| Item | C | B |\n|---|---|---|\n| Lamp | 30.00 | 3 |\nVAT 20%"
		sparse     = "| Lamp | 1 | 0 | 30.00 |\n| Bulb | 4 | 2 | 8.00 |\n| Cord | 3 | 5 | 9.00 |\n| Shipping | | - | 4.90 |"
		repeated   = "Bolt\nzinc\nboxed\nqty 2\nBolt\nzinc\nboxed\nqty 5\nNut\nzinc\nboxed\nqty 2"
	)
	for name, c := range map[string]struct{ document, record, want string }{
		"a table":                          {table, "Bolt_M5 2 1.5; Nut 5 0.25; Washer 1 0.75; Hinge 3 8", ""},
		"some of its rows":                 {table, "Hinge 3 8; Nut 5 0.25", ""},
		"a digit of the letterhead":        {table, "Bolt_M5 9 1.5; Nut 5 0.25; Washer 1 0.75; Hinge 3 8", "[0].b"},
		"a digit of the name":              {table, "Bolt_M5 5 1.5; Nut 5 0.25; Washer 1 0.75; Hinge 3 8", "[0].b"},
		"the line's number":                {table, "Bolt_M5 2 1.5; Nut 5 0.25; Washer 3 0.75; Hinge 3 8", "[2].b"},
		"the value of the row above":       {table, "Bolt_M5 2 1.5; Nut 5 0.25; Washer 5 0.75; Hinge 3 8", "[2].b"},
		"the total":                        {table, "Bolt_M5 2 1.5; Nut 5 0.25; Washer 1 0.75; Hinge 3 28", "[3].c"},
		"a row that is left out":           {table, "Bolt_M5 2 1.5; Washer 1 0.25; Hinge 3 8", "[1].c"},
		"a column that is off by one":      {table, "Bolt_M5 2 0.25; Nut 5 0.75; Washer 1 8; Hinge 3 1.5", "[0].c [1].c [2].c [3].c"},
		"a transposed table":               {transposed, "Basic 1 10; Plus 5 20; Pro 20 50", ""},
		"a swap in a transposed table":     {transposed, "Basic 1 10; Plus 20 20; Pro 5 50", "[1].b [2].b"},
		"merged cells":                     {merged, "2024-03-05 Tea 2; 2024-03-05 Cake 3; 2024-03-06 Soup 4; 2024-03-06 Bread 5", ""},
		"another group's merged cell":      {merged, "2024-03-05 Tea 2; 2024-03-05 Cake 3; 2024-03-06 Soup 4; 2024-03-05 Bread 5", "[3].a"},
		"a table with two axes":            {crossed, "Tea Jan 5; Cake Jan 7; Tea Feb 7; Cake Feb 5", ""},
		"blocks with the same name":        {repeated, "Bolt 5; Nut 2; Bolt 2", ""},
		"identical rows":                   {"Tea  1  2.00\nTea  1  2.00\nTea  2  4.00", "Tea 2 4; Tea 1 2; Tea 1 2", ""},
		"a name inside another":            {"Pen XL  2\nPen  5\nInk  7", "Pen 2; Pen_XL 5; Ink 7", "[0].b [1].b"},
		"one currency and rate for all":    {"In EUR\nTea  2\nCake  19\nSoup  4\nVAT 19%", "Tea 2 EUR 19; Cake 19 EUR 19; Soup 4 EUR 19", ""},
		"a default and its exceptions":     {"In EUR\nTea  2 USD\nCake  3\nSoup  4 GBP", "Tea 2 USD; Cake 3 EUR; Soup 4 GBP", ""},
		"headings over groups":             {"2023\nTea  2\nCake  3\nSoup  4\n2024\nBread  5", "Tea 2 2023; Cake 3 2023; Soup 4 2023; Bread 5 2024", ""},
		"headings that return":             {"Food\nPie  2\nCake  3\nDrink\nTea  4\nFood\nBread  5", "Pie 2 Food; Cake 3 Food; Tea 4 Drink; Bread 5 Food", ""},
		"a legend":                         {"Tea  7  A\nCake  3  B\nSoup  4  A\nPie  1  B\n\nA 19%, B 7%", "Tea 7 19; Cake 3 7; Soup 4 19; Pie 1 7", ""},
		"paid in or paid out":              {"| Rent | 900 | |\n| Pay | | 2000 |\n| Gas | 50 | |", "Rent 900; Pay 2000; Gas 50", ""},
		"a row that wraps":                 {"Tea  2  3.00\nCake with\n  cream  3  4.00\nSoup\n  4  5.00\nPie  1  6.00", "Tea 2 3; Cake_with_cream 3 4; Soup 4 5; Pie 1 6", ""},
		"a wrapped name that is another":   {"Steel pin  2  3.00\nSteel      5  4.00\npin\nNut        7  1.00", "Steel_pin 5 4; Nut 7 1", ""},
		"a price on a line of its own":     {"Tea  2  3.00\nCake  3  4.00\n  now 3.50\nSoup  4  5.00", "Tea 2 3; Cake 3 3.5; Soup 4 5", ""},
		"a column printed a line too high": {"| | 1.10 | |\n| Tea | 2.20 | 5 |\n| Cake | 3.30 | 6 |\n| Soup | | 7 |", "Tea 1.1 5; Cake 2.2 6; Soup 3.3 7", ""},
		"elements":                         {"<a><l><q>2</q><n>Tea</n></l><l><n>Cake</n><q>3</q></l><l><q>4</q><n>Soup</n></l></a>", "Tea 2; Cake 3; Soup 3", "[2].b"},
		"a flat list of elements":          {"<a><n>Tea</n><q>2</q><n>Cake</n><q>3</q><n>Soup</n><q>4</q></a>", "Tea 2; Cake 3; Soup 4", ""},
		"a value of the parent element":    {`[{"id":7,"l":[{"n":"Tea"},{"n":"Cake"}]},{"l":[{"n":"Soup"},{"n":"Pie"}],"id":8}]`, "Tea 7; Cake 7; Soup 8; Pie 8", ""},
		"two tables":                       {"Tea  2\nCake  3\nSoup  4\n\nSoup  9.00\nTea  7.00\nCake  8.00", "Tea 2 7; Cake 3 8; Soup 4 9", ""},
		"one column after the other":       {"Tea\nCake\nSoup\n2\n3\n4", "Tea 2; Cake 3; Soup 4", ""},
		"respectively":                     {"Tea and cake cost 2 and 3 respectively.", "Tea 2; Cake 3", ""},
		"prose that wraps":                 {"We need 2 boxes of tea and 3\ntins of cake, and for the soup\nit is 4.", "Tea 2; Cake 3; Soup 4", ""},
		"a number in words":                {"2 Mill Lane\n\n\nTea: 3\nCake: two\nSoup: 4", "Tea 3; Cake 2; Soup 4", ""},
		"one item":                         {single, "Lamp 3 30 20", ""},
		"one item and the letterhead":      {single, "Lamp 9 30 20", "[0].b"},
		"what an empty cell implies":       {sparse, "Lamp 1 0 30; Bulb 4 2 8; Cord 3 5 9; Shipping 1 0 4.9", ""},
		"a one for a printed quantity":     {sparse, "Lamp 1 0 30; Bulb 4 2 8; Cord 1 5 9; Shipping 1 0 4.9", "[2].b"},
		"a cell left out of the lines":     {"Tea\n1\n2.00\nCake\n3\n4.00\nPie\n5\n6.00\nTip\n7.00", "Tea 1 2; Cake 3 4; Pie 5 6; Tip 1 7", ""},
		"a rate for the rest":              {"VAT is 19%\nMap 8.00 7%\nBook 2.00 7%\nPen 3.00\nAtlas 9.00 7%", "Map 8 7; Book 2 7; Pen 3 19; Atlas 9 7", ""},
		"a correction":                     {"Make the gaskets 25.\n\n10 x valve\n20 x gasket\n5 x pump\n8 x hose", "valve 10; gasket 25; pump 5; hose 8", ""},
		"a date over two blocks":           {"3 June 2024\nBA1  Rome 08:25\n     Oslo 11:05\nAA2  Oslo 14:00\n     Bern 15:45\n9 June 2024\nBA3  Bern 20:10", "BA1 2024-06-03; AA2 2024-06-03; BA3 2024-06-09", ""},
		"the amount above a sparse row":    {"| 2 Jan | Tea | 23.10 |\n| | Cake | 4.50 |\n| 5 Jan | Pie | 8.00 |", "Tea 23.1; Cake 23.1; Pie 8", "[1].b"},
		"a receipt":                        {"2 x Tea 5.00\nCake 2.80\n3 x Water 6.00\nSoup 6.50\n2 x Pie 15.00", "Tea 5; Cake 2.8; Water 2.8; Soup 6.5; Pie 15", "[2].b"},
		"paragraphs of unequal length":     {"Tea\n$9.99\n\nCake\nfresh\n$5.49\n\nPie\nhot\nlarge\n$7.25", "Tea 9.99; Cake 7.25; Pie 5.49", "[1].b [2].b"},
		"a number in its own code":         {"Bolt M5\nNut M5\nPin M8", "Bolt_M5 5; Nut_M5 5; Pin_M8 8", ""},
		"a number in another's code":       {"Bolt P0030 and a nut", "Bolt_P0030; nut 30", "[1].b"},
		"two items on a line":              {"Tea  2    Cake  3\nSoup  4    Pie  5", "Tea 2; Soup 4; Cake 3; Pie 5", ""},
	} {
		if got := refused(c.document, items(c.record), "[]"); got != c.want {
			t.Errorf("%s: refused %q, want %q", name, got, c.want)
		}
	}
}

func TestEachTableHasItsOwnColumns(t *testing.T) {
	t.Parallel()
	const many, right = "Pin 4 9.5; Cap 6 1.25; Rod 8 7.5; Peg 11 2.75; Cog 12 3.25", "Bolt 2 1.5; Nut 5 0.25; Washer 7 0.75; "
	rows := func(format, list string) (text string) {
		for item := range strings.SplitSeq(list, "; ") {
			if cells := strings.Fields(item); len(cells) > 0 {
				text += fmt.Sprintf(format+"\n", cells[0], cells[1], cells[2])
			}
		}
		return text
	}
	for name, c := range map[string]struct{ header, first, between, second string }{
		"another notation": {"|Item| |Qty|Sum|\n", "|%s| |%s|%s|", "\nPage 1\fLeft blank.\f", "%s\t%s\t%s"},
		"an empty column":  {"", "|%s| |%s|%s|", "\f", "|%s|%s|%s| |"},
		"another order":    {"| Item | Qty | Sum |\n", "| %s | %s | %s |", "| Item | Sum | Qty |\n|---|---|---|\n", "| %[1]s | %[3]s | %[2]s |"},
		"one more column":  {"", "| %s | %s | %s |", "\n# Spares\n\n", "| %s | 90 | %s | %s |"},
		"set with blanks":  {"Item    Qty   Sum\n", "%-8s%-6s%s", "\nItem    Sum   Qty\n", "%-8[1]s%-6[3]s%[2]s"},
		"the same, again":  {"| Item | Qty | Sum |\n", "| %s | %s | %s |", "\f| Item | Qty | Sum |\n", "| %s | %s | %s |"},
	} {
		document := func(few string) string { return c.header + rows(c.first, few) + c.between + rows(c.second, many) }
		for _, r := range []struct{ few, record, want string }{
			{right, right, ""},
			{"Bolt 2 1.5", "Bolt 2 1.5; ", ""},
			{right, "Bolt 1.5 2; Nut 5 0.25; Washer 7 0.75; ", "[0].b [0].c"},
			{right, "Bolt 2 1.5; Nut 5 0.25; Washer 6 0.75; ", "[2].b"},
			{"Bolt 2 1.5", "Bolt 8 1.5; ", "[0].b"},
		} {
			if got := refused(document(r.few), items(r.record+many), "[]"); got != r.want {
				t.Errorf("%s, %s: refused %q, want %q", name, r.record, got, r.want)
			}
		}
	}
	const header, line = "| Item | Qty | Sum |\n", "| %s | %s | %s |"
	for _, between := range []string{"\f", "\f" + header} {
		document := header + rows(line, many) + between + rows(line, "Bolt 2 1.5; Nut 5 0.25")
		if got, want := refused(document, items("Bolt 1.5 2; Nut 0.25 5; "+many), "[]"), "[0].b [0].c [1].b [1].c"; got != want {
			t.Errorf("columns mixed up after %q: refused %q, want %q", between, got, want)
		}
	}
}

func TestNestedLists(t *testing.T) {
	t.Parallel()
	const document = "Order A1, total 9\n  Tea  2\n  Cake  3\nOrder B2, total 8\n  Tea  4\n  Soup  5"
	for _, c := range []struct{ first, second, want string }{
		{"Tea 2; Cake 3", "Tea 4; Soup 5", ""},
		{"Tea 2; Cake 5", "Tea 4; Soup 3", "[0].lines[1].b [1].lines[1].b"},
		{"Tea 2; Soup 5", "Tea 4; Cake 3", "[0].lines[1].a"},
	} {
		record := []any{
			map[string]any{"id": "A1", "total": json.Number("9"), "lines": items(c.first)},
			map[string]any{"id": "B2", "total": json.Number("8"), "lines": items(c.second)},
		}
		if got := refused(document, record, "[]"); got != c.want {
			t.Errorf("%s and %s: refused %q, want %q", c.first, c.second, got, c.want)
		}
	}
	if got, want := refused(document, decode(`[["Cake",5],["Soup",3]]`), "[]"), "[0][1] [1][1]"; got != want {
		t.Errorf("rows as lists: refused %q, want %q", got, want)
	}
}

func TestEvidenceIsInTheItemsOwnCell(t *testing.T) {
	t.Parallel()
	document, record, want := "Suite 1, Brand1\n", []any{}, []int{}
	for i := range 60 {
		document += fmt.Sprintf("| %d | Part-%d | ", i+1, i)
		want, document = append(want, len(document)), document+"1 |\n"
		record = append(record, map[string]any{"sku": fmt.Sprint("Part-", i), "qty": json.Number("1")})
	}
	found, _ := evidence.Find(document, record, []string{"qty"})
	var got []int
	for _, span := range found {
		got = append(got, span.Start)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
