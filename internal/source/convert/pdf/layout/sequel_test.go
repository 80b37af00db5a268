package layout_test

import (
	"strings"
	"testing"

	"winnow/internal/source/convert/pdf/drawn"
	"winnow/internal/source/convert/pdf/layout"
)

// spaced writes text and draws its spaces.
func spaced(x, y float32, text string) mark {
	return func(s *sheet) {
		x := x
		for _, r := range text {
			g := drawn.Glyph{Text: string(r), X: x, Y: y, Advance: plain.width(string(r)), Size: plain.size, Color: black, Order: s.next()}
			s.Glyphs, x = append(s.Glyphs, g), x+g.Advance
		}
	}
}

// typed writes lines as a typewriter does.
func typed(texts ...string) mark {
	return func(s *sheet) {
		for i, text := range texts {
			for j, r := range text {
				s.Glyphs = append(s.Glyphs, drawn.Glyph{
					Text: string(r), X: 50 + 6*float32(j), Y: 100 + 12*float32(i), Advance: 6, Size: plain.size, Color: black, Order: s.next(),
				})
			}
		}
	}
}

func TestNarrowGutters(t *testing.T) {
	statement := func(gutter float32) mark {
		entry := func(y float32, date, details string, x float32, amount string) mark {
			return all(spaced(50, y, date), spaced(75+gutter, y, details), spaced(x, y, amount))
		}
		return all(entry(100, "Date", "Paid to", 200, "Out"), spaced(250, 100, "In"),
			entry(112, "01/03", "Tarn Cycles", 200, "250"), entry(124, "02/03", "Depot North", 250, "180"), entry(136, "03/03", "The bank", 200, "7"))
	}
	const want = "|Date|Paid to|Out|In|\n|01/03|Tarn Cycles|250||\n|02/03|Depot North| |180|\n|03/03|The bank|7||"
	textCases{
		"as wide as a space":    {statement(2.5), want},
		"narrower than a space": {statement(1.1), want},
		"typed": {
			typed("Date  Paid to      Out", "01/03 Tarn Cycles  250", "02/03 Depot North  180", "03/03 The bank       7"),
			"Date\tPaid to\tOut\n01/03\tTarn Cycles\t250\n02/03\tDepot North\t180\n03/03\tThe bank\t7",
		},
		"between typed amounts": {
			typed("Item  Price Balance", "Rent  12.50 1012.50", "Pay    7.00 1019.50", "Tax   30.00 1049.50"),
			"Item\tPrice\tBalance\nRent\t12.50\t1012.50\nPay\t7.00\t1019.50\nTax\t30.00\t1049.50",
		},
		"spaces that line up within cells": {
			typed("01 May   Rent   1 250.00", "02 May   Fees   2 180.00", "03 May   Gift     700.00", "04 May   Loan   3 100.00"),
			"01 May\tRent\t1 250.00\n02 May\tFees\t2 180.00\n03 May\tGift\t700.00\n04 May\tLoan\t3 100.00",
		},
		"bullets that are set on their own": {
			repeated(3, func(i float32) mark { return all(spaced(50, 100+12*i, "◼"), spaced(58, 100+12*i, "one more thing")) }),
			strings.TrimSpace(strings.Repeat("◼ one more thing\n", 3)),
		},
		"a header in the middle of a wide column": {
			typed("No          Details        Out", "1   Rent                   250", "2   Hinges, latches, bolts  18", "3   Deliver North depot      7"),
			"No\tDetails\tOut\n1\tRent\t250\n2\tHinges, latches, bolts\t18\n3\tDeliver North depot\t7",
		},
	}.run(t)
}

func TestTablesOverSeveralPages(t *testing.T) {
	header := func(y float32) mark { return row(y, "Item", "Out", "In", "Left") }
	first := all(header(730), row(742, "Rent", "250", "", "750"), row(754, "Fee", "", "5", "755"))
	const firstText = "|Item|Out|In|Left|\n|Rent|250| |750|\n|Fee| |5|755|"
	for name, c := range map[string]struct {
		first, second mark
		want          string
	}{
		"no header": {
			first, all(row(100, "Pay", "", "180", "930"), row(112, "Gift", "", "20", "950")), firstText + "\f|Pay| |180|930|\n|Gift| |20|950|",
		},
		"one row": {first, row(100, "Pay", "", "180", "930"), firstText + "\f|Pay| |180|930|"},
		"empty cells only on the first": {
			first, all(header(100), row(112, "Pay", "1", "2", "930")), firstText + "\f|Item|Out|In|Left|\n|Pay|1|2|930|",
		},
		"empty cells only on the second": {
			all(header(730), row(742, "Pay", "1", "2", "930")), row(100, "Fee", "", "5", "935"), "|Item|Out|In|Left|\n|Pay|1|2|930|\f|Fee| |5|935|",
		},
		"the rest of a cell below the header": {
			first, all(header(100), row(112, "for May"), row(132, "Pay", "", "180", "930"), row(152, "Tax", "9", "", "921")),
			firstText + "\f|Item|Out|In|Left|\nfor May\n|Pay| |180|930|\n|Tax|9| |921|",
		},
		"a header and a footer": {
			all(first, row(778, "Tarn Bank", "", "", "1/2")), all(row(30, "Tarn Bank", "", "", "Page 2"), row(60, "Pay", "", "180", "930"), row(72, "Tax", "9", "", "921")),
			firstText + "\n\nTarn Bank\t1/2\fTarn Bank\tPage 2\n\n|Pay| |180|930|\n|Tax|9| |921|",
		},
		"a total at the foot": {all(first, row(778, "Total", "", "5")), all(), firstText + "\n|Total| |5||\f"},
	} {
		t.Run(name, func(t *testing.T) {
			var reader layout.Reader
			got := reader.Read(pageOf(c.first), noPixels).Text + "\f" + reader.Read(pageOf(c.second), noPixels).Text
			if got != c.want {
				t.Errorf("got\n%s\nwant\n%s", got, c.want)
			}
		})
	}
}
