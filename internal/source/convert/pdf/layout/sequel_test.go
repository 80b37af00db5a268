package layout_test

import (
	"testing"

	"winnow/internal/source/convert/pdf/layout"
)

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
		"a gutter that only the first shows": {
			typed("Date  Paid to   Out  Left", "01/03 Tarn      250   750", "02/03 Depot     180   570", "03/03 Bank        7   563"),
			typed("04/03 Shop       13   550", "05/03 Garage     50   500"),
			"Date\tPaid to\tOut\tLeft\n01/03\tTarn\t250\t750\n02/03\tDepot\t180\t570\n03/03\tBank\t7\t563\f04/03\tShop\t13\t550\n05/03\tGarage\t50\t500",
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
