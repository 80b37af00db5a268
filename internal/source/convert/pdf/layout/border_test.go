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
		"a header over an empty column": {
			all(row(100, "Item", "Out"), spaced(225, 100, "Paid"), spaced(247.5, 100, "Left to pay"), spaced(235, 112, "in"),
				row(124, "Rent", "250"), spaced(247.5, 124, "750"), row(136, "Tax", "9"), spaced(247.5, 136, "741")),
			"|Item|Out|Paid|Left to pay|\n|||in||\n|Rent|250| |750|\n|Tax|9| |741|",
		},
		"a header in the middle of a wide column": {
			typed("No          Details        Out", "1   Rent                   250", "2   Hinges, latches, bolts  18", "3   Deliver North depot      7"),
			"No\tDetails\tOut\n1\tRent\t250\n2\tHinges, latches, bolts\t18\n3\tDeliver North depot\t7",
		},
	}.run(t)
}

func TestColumnsThatCannotBeVouchedFor(t *testing.T) {
	rows := all(row(100, "Item", "Out", "In", "Left"), row(112, "Rent", "2.50", "", "7.50"), row(124, "Pay", "", "1.80", "9.30"))
	for name, c := range map[string]struct {
		page mark
		want layout.Lack
	}{
		"none": {rows, layout.None},
		"two headers over one column": {
			all(spaced(50, 100, "Paid to the"), spaced(150, 100, "Out"), spaced(168, 100, "In"), spaced(250, 100, "Left to pay"),
				row(112, "Rent", "1002.50", "7.50"), row(124, "Pay", "1001.80", "9.30")),
			layout.Tangled,
		},
		"two amounts in one cell":   {all(rows, row(136, "Tax", "1.00 2.00", "", "6.30")), layout.Tangled},
		"a row that fits no column": {all(rows, at(90, 136, "Tax"), at(200, 136, "1.00"), at(300, 136, "Due 6.30")), layout.Tangled},
	} {
		t.Run(name, func(t *testing.T) {
			if got := read(c.page); got.Lack != c.want {
				t.Errorf("got %v, want %v, for\n%s", got.Lack, c.want, got.Text)
			}
		})
	}
}
