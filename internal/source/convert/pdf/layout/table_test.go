package layout_test

import (
	"strings"
	"testing"
)

func TestTables(t *testing.T) {
	header := row(100, "Item", "Out", "In")
	wrapped := func(top float32, item string) mark {
		return all(lines(50, top, item, "Steel"), row(top+6, "", "4", "8"))
	}
	textCases{
		"no empty cells": {all(header, row(112, "Rent", "1", "2")), "Item\tOut\tIn\nRent\t1\t2"},
		"empty cells": {
			all(header, row(112, "Rent", "250"), row(124, "Pay", "", "180"), row(136, "", "7")),
			"|Item|Out|In|\n|Rent|250||\n|Pay| |180|\n| |7||",
		},
		"figures at the right, under headers at the left": {
			all(header, row(112, "Rent"), endingAt(240, 112, "250"), row(124, "Pay"), endingAt(340, 124, "180")),
			"|Item|Out|In|\n|Rent|250||\n|Pay| |180|",
		},
		"rules that say whose a figure is": {
			all(header, row(112, "Rent"), endingAt(240, 112, "250"), repeated(4, func(i float32) mark { return rule(45+100*i, 90, 45+100*i, 116) })),
			"|Item|Out|In|\n|Rent|250||",
		},
		"no header": {all(row(100, "Rent", "250", "", "750"), row(112, "Pay", "", "180", "930")), "|Rent|250| |750|\n|Pay| |180|930|"},
		"a heading between rows": {
			all(header, row(112, "Rent", "250"), row(140, "Amounts that were received in the month of May"), row(152, "Pay", "", "180")),
			"|Item|Out|In|\n|Rent|250||\nAmounts that were received in the month of May\n|Pay| |180|",
		},
		"a total that spans columns": {
			all(header, row(112, "Rent", "250"), row(124, "Total of all that was received", "", "180")),
			"|Item|Out|In|\n|Rent|250||\n|Total of all that was received| |180|",
		},
		"a space between two figures": {
			all(row(100, "Item", "Out"), at(172.5, 100, "In"), row(112, "Rent", "2500 100"), row(124, "Pay"), at(172.5, 124, "180"), row(136, "Tax", "7000")),
			"|Item|Out|In|\n|Rent|2500|100|\n|Pay| |180|\n|Tax|7000||",
		},
		"a bracket set apart":  {all(header, row(112, "Rent", "(250", "5"), at(180, 112, ")")), "Item\tOut\tIn\nRent\t(250 )\t5"},
		"a currency set apart": {all(header, row(112, "Rent", "$", "5"), at(175, 112, "250")), "Item\tOut\tIn\nRent\t$ 250\t5"},
		"cells that are centred in height": {
			all(header, wrapped(112, "Hinge"), wrapped(136, "Latch")), "Item\tOut\tIn\nHinge Steel\t4\t8\nLatch Steel\t4\t8",
		},
		"wrapped cells in spaced rows": {
			all(header, row(120, "Self-", "4", "8"), row(132, "adhesive"), row(152, "Latch", "1", "2")), "Item\tOut\tIn\nSelf-adhesive\t4\t8\nLatch\t1\t2",
		},
		"wrapped cells between rules": {
			all(header, row(112, "Hinge", "4", "8"), row(124, "Steel"), row(136, "Latch", "1", "2"), rule(45, 103, 300, 103), rule(45, 127, 300, 127)),
			"Item\tOut\tIn\nHinge Steel\t4\t8\nLatch\t1\t2",
		},
		"several rows between rules": {
			all(row(100, "Team", "Name", "City"), row(112, "Red", "Ann", "Oslo"), row(124, "", "Bob", "Rome"), row(136, "Blue", "Cy", "Bern"),
				rule(45, 103, 300, 103), rule(45, 127, 300, 127)),
			"|Team|Name|City|\n|Red|Ann|Oslo|\n||Bob|Rome|\n|Blue|Cy|Bern|",
		},
		"labels and values": {all(lines(50, 100, "Gross:", "Tare:", "Net:"), lines(150, 100, "184", "", "112")), "Gross: 184\nTare:\nNet: 112"},
		"addresses side by side": {
			all(lines(50, 100, "Bill to", "Tarn Cycles"), lines(250, 100, "Ship to", "Depot North", "Barrow")),
			"|Bill to|Ship to|\n|Tarn Cycles|Depot North|\n||Barrow|",
		},
		"centred rows that stand far apart, under a tight header": {
			all(at(50, 100, "Item"), at(150, 100, "Paid in Paid out Left"),
				lines(50, 135, "Pay", "May"), at(150, 141, "180"), at(225, 141, "930"),
				lines(50, 182, "Rent", "June"), at(185, 188, "250"), at(225, 188, "680")),
			"|Item|Paid in|Paid out|Left|\n|Pay May|180| |930|\n|Rent June| |250|680|",
		},
		"a new price below a struck one": {
			all(header, lines(50, 120, "Plan", "May"), lines(150, 120, "99", "80"), rule(150, 117, 160, 117), at(250, 126, "960"), row(155, "Tax", "1", "2")),
			"Item\tOut\tIn\nPlan May\t~~99~~ 80\t960\nTax\t1\t2",
		},
		"a struck row above another": {
			all(header, row(120, "Plan", "99", "5"), rule(50, 117, 255, 117), row(132, "Tax", "1", "2"), row(152, "Fee", "3", "4")),
			"Item\tOut\tIn\n~~Plan~~\t~~99~~\t~~5~~\nTax\t1\t2\nFee\t3\t4",
		},
		"a code that wraps at its hyphen": {
			all(header, lines(50, 120, "AB-", "423"), row(126, "", "4", "8"), row(150, "AB-7", "1", "2"), row(170, "AB-8", "3", "4")),
			"Item\tOut\tIn\nAB-423\t4\t8\nAB-7\t1\t2\nAB-8\t3\t4",
		},
		"evenly set rows whose cells are drawn in turn": {
			all(header, lines(50, 112, "Hinge", "Steel"), row(112, "", "4", "8"), row(136, "Spares"), row(148, "Latch", "1", "2")),
			"Item\tOut\tIn\nHinge Steel\t4\t8\nSpares\nLatch\t1\t2",
		},
		"typed bars": {lines(50, 100, "| ab | cd |", "| 12 | 34 |"), "ab\tcd\n12\t34"},
	}.run(t)
}

func TestColumnsOfProse(t *testing.T) {
	column := func(name string) []string {
		return []string{name + " column starts here and", "goes on for some more lines", "that are each about as long", "as the others of the column"}
	}
	first, second, third := column("First"), column("Second"), column("Third")
	text := func(lines []string) string { return strings.Join(lines, "\n") }
	const title = "A title that is long enough to stand over both of the columns"
	textCases{
		"two under a title": {
			all(lines(200, 100, second...), lines(50, 100, first...), at(50, 80, title)), title + "\n\n" + text(first) + "\n\n" + text(second),
		},
		"three on different baselines": {
			all(lines(50, 100, first...), lines(200, 105, second...), lines(350, 102, third...)), text(first) + "\n\n" + text(second) + "\n\n" + text(third),
		},
		"a table below them": {
			all(lines(50, 100, first...), lines(200, 100, second...), row(150, "Rent", "", "250"), row(162, "Pay", "", "180")),
			text(first) + "\n\n" + text(second) + "\n\nRent\t250\nPay\t180",
		},
		"a table of sentences": {
			repeated(5, func(i float32) mark {
				return row(100+12*i, "Deliver to the north site", "", "Customer signs on arrival")
			}),
			strings.TrimSpace(strings.Repeat("Deliver to the north site\tCustomer signs on arrival\n", 5)),
		},
		"a table of paragraphs": {
			repeated(3, func(i float32) mark { return all(lines(50, 100+60*i, first...), lines(200, 100+60*i, second...)) }),
			strings.TrimSpace(strings.Repeat(strings.Join(first, " ")+"\t"+strings.Join(second, " ")+"\n", 3)),
		},
	}.run(t)
}
