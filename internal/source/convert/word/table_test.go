package word_test

import (
	"strings"
	"testing"
)

func table(rows ...string) string { return "<tbl>" + strings.Join(rows, "") + "</tbl>" }
func row(cells ...string) string  { return "<tr>" + strings.Join(cells, "") + "</tr>" }
func cell(content string) string  { return "<tc>" + content + "</tc>" }

func TestTables(t *testing.T) {
	a, b, empty := cell(line("a")), cell(line("b")), cell(p())
	merged := func(how, words string) string { return cell("<tcPr>" + how + "</tcPr>" + line(words)) }
	inner := table(row(a, b), row(empty, b))
	struck := styles(style("table", "Old", `<tblStylePr type="lastRow"><rPr><strike/></rPr></tblStylePr>`))
	check(t, []example{
		{name: "a late start and an early end", body: table(row("<trPr>"+set("gridBefore", "1")+set("gridAfter", "1")+"</trPr>", a)), want: "| | a | |"},
		{name: "merged across", body: table(row(merged(set("gridSpan", "2"), "a"), b)), want: "| a | | b |"},
		{name: "merged down", body: table(row(merged(set("vMerge", "restart"), "a"), b), row(merged("<vMerge/>", "covered"), b)), want: "| a | b |\n| | b |"},
		{name: "merged with nothing", body: table(row(merged("<vMerge/>", "a"), b)), want: "| a | b |"},
		{name: "numbers above one another", body: table(row(cell(line("10")+line("200")+line("kg")), cell(line("3")), cell(line("4")))), want: "| 10; 200 kg | 3 | 4 |"},
		{name: "a tab between numbers", body: p("<r><t>5</t><tab/><t>120</t></r>"), want: "5\t120"},
		{name: "nested", body: table(row(a, empty, cell(inner+p()), empty)), want: "| a | | {a; b} {; b} | |"},
		{name: "only for layout", body: table(row(empty, cell(line("Order"))), row(empty, cell(inner+p()))), want: "Order\n\n| a | b |\n| | b |"},
		{name: "in controls", body: table("<sdt><sdtContent>" + row(a, "<sdt><sdtContent>"+b+"</sdtContent></sdt>") + "</sdtContent></sdt>"), want: "| a | b |"},
		{name: "a style's last row", body: table("<tblPr>"+set("tblStyle", "Old")+set("tblLook", "0040")+"</tblPr>", row(a), row(b)), parts: struck, want: "| a |\n| ~~b~~ |"},
	})
}
