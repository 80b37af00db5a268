package word_test

import (
	"strings"
	"testing"
)

func TestSymbols(t *testing.T) {
	sym := func(font, code string) string { return `<r><sym font="` + font + `" char="` + code + `"/></r>` }
	in := func(font string) string { return `<rFonts ascii="` + font + `" hAnsi="` + font + `"/>` }
	unknown := []string{"a symbol: its font is not known"}
	check(t, []example{
		{name: "inserted", body: p(text("50 "), sym("Symbol", "F06D"), text("g "), sym("Symbol", "00A3"), sym("Arial", "2264")), want: "50 μg ≤≤"},
		{name: "typed in the font", body: p(run(in("Symbol"), "m\uf0b15"), text("m")), want: "μ±5m"},
		{name: "boxes", body: p(sym("Wingdings", "F0A8"), sym("Wingdings", "F0FE"), run(in("Wingdings 2"), "R£P"), run(in("Webdings"), "a"), text("☒")), want: "[ ][x][x][ ]✓✔[x]"},
		{
			name: "the font of a style", parts: styles(style("character", "Greek", "<rPr>"+in("Symbol")+"</rPr>")), want: "ΩW",
			body: p(run(set("rStyle", "Greek"), "W"), run(set("rStyle", "Greek")+`<rFonts asciiTheme="minorHAnsi"/>`, "W")),
		},
		{name: "unknown", body: p(text("5"), sym("Acme", "F041"), text("0"), run(in("MT Extra"), "l")), want: "5[Symbol]0[Symbol]", unread: unknown},
	})
}

func TestFormatting(t *testing.T) {
	up, down := set("vertAlign", "superscript"), set("vertAlign", "subscript")
	gone := style("paragraph", "Gone", "<rPr><vanish/></rPr>")
	check(t, []example{
		{name: "scripts", body: p(text("$19"), run(up, "9"), run(up, "9"), text(" x"), run(down, "i")), want: "$19^99 x_i"},
		{name: "raised by position", body: p(text("10"), run(set("position", "6"), "6"), run(set("position", "1"), " cells")), want: "10^6 cells"},
		{name: "a whole line is shifted", body: p(run(set("position", "-8"), "12"), run(set("position", "-8"), "50")), want: "1250"},
		{name: "struck", body: p(run("<strike/>", "12"), run("<dstrike/>", "00"), run(set("strike", "0"), "900")), want: "~~1200~~900"},
		{name: "capitals", body: p(run("<caps/>", "ab-1 5 µg")), want: "AB-1 5 µG"},
		{name: "hidden", body: p(run("<vanish/>", "60"), run("<webHidden/>", "85")), want: "85"},
		{
			name: "hidden by a base style", parts: styles(gone, style("paragraph", "Note", set("basedOn", "Gone"))), want: "85",
			body: p(pPr(set("pStyle", "Note")), text("60"), run(set("vanish", "false"), "85")),
		},
		{
			name: "two styles cancel out", parts: styles(gone, style("character", "Also", "<rPr><vanish/></rPr>")), want: "85",
			body: p(pPr(set("pStyle", "Gone")), text("60"), run(set("rStyle", "Also"), "85")),
		},
		{name: "styles in a circle", body: p(pPr(set("pStyle", "A")), text("a")), parts: styles(style("paragraph", "A", set("basedOn", "A"))), want: "a"},
		{name: "a style with no id", body: line("a"), parts: styles(style("paragraph", "", "<rPr><vanish/></rPr>")), want: "a"},
		{
			name: "headings", parts: styles(style("paragraph", "berschrift2", set("name", "heading 2"))), want: "## Terms\n\n# Fees",
			body: p(pPr(set("pStyle", "berschrift2")), text("Terms")) + p(pPr(set("outlineLvl", "0")), text("Fees")),
		},
		{name: "a drop cap", body: p(pPr(`<framePr dropCap="drop"/>`), text("D")) + line("ear"), want: "Dear"},
		{name: "one tab", body: p("<r><t>a</t><tab/><t>b</t><br/><t>1</t><noBreakHyphen/><t>2</t></r>"), want: "a b\n1-2"},
		{name: "columns of tabs", body: p("<r><tab/><t>Rent</t><tab/><tab/><t>500</t><tab/></r>"), want: "Rent\t\t500"},
		{name: "ruby", body: p(ruby("東", "とう"), ruby("京", "きょう"), text("都")), want: "東京(とうきょう)都"},
	})
}

func ruby(base, reading string) string {
	return "<r><ruby><rt>" + text(reading) + "</rt><rubyBase>" + text(base) + "</rubyBase></ruby></r>"
}

func TestTextThatCannotBeMadeOut(t *testing.T) {
	white, dark := set("color", "FFFFFF"), `<shd val="clear" fill="1F3864"/>`
	banded := styles(style("table", "Banded", `<tblStylePr type="firstRow"><tcPr>`+dark+"</tcPr></tblStylePr>"))
	check(t, []example{
		{name: "white on white", body: p(text("1"), run(white, "0"), text("2")), want: "1 2"},
		{name: "blacked out", body: p(text("a"), run(set("highlight", "black"), "secret")), want: "a"},
		{name: "one point high", body: p(text("a"), run(set("sz", "2"), "secret")), want: "a"},
		{name: "on shading", body: p(run(white+dark, "a")) + p(pPr(dark), run(white, "b")) + table(row(cell("<tcPr>"+dark+"</tcPr>"+p(run(white, "c"))))), want: "a\nb\n\n| c |"},
		{name: "in a shaded table style", body: table("<tblPr>"+set("tblStyle", "Banded")+"</tblPr>", row(cell(p(run(white, "a"))))), parts: banded, want: "| a |"},
		{name: "over a shape", body: p(`<r><drawing><anchor behindDoc="1"/></drawing></r>`) + p(run(white, "a")), want: "a"},
		{name: "in a text box", body: p(textBox(0, 0, p(run(white, "a")))), want: "a"},
	})
}

func TestTrackedChanges(t *testing.T) {
	check(t, []example{
		{name: "runs", body: p("<moveFrom>"+text("2")+"</moveFrom><del><r><delText>3</delText></r></del><ins>"+text("1.6")+"</ins>", "<moveTo>"+text(" kg")+"</moveTo>"), want: "1.6 kg"},
		{name: "a paragraph's mark", body: p(pPr("<rPr><del/></rPr>"), text("Due in ")) + line("30 days"), want: "Due in 30 days"},
		{name: "former formatting", body: p(run("<rPrChange><rPr><strike/></rPr></rPrChange>", "a")), want: "a"},
		{name: "a row", body: table(row("<trPr><del/></trPr>", cell(line("old"))), row(cell(line("new")))), want: "| new |"},
	})
}

func field(form, code string, result ...string) string {
	markup := `<r><fldChar fldCharType="begin"><ffData>` + form + `</ffData></fldChar></r><r><instrText>` + code + `</instrText></r>`
	if len(result) > 0 {
		markup += `<r><fldChar fldCharType="separate"/></r>` + strings.Join(result, "")
	}
	return markup + `<r><fldChar fldCharType="end"/></r>`
}

func TestFields(t *testing.T) {
	entries := set("listEntry", "Bronze") + set("listEntry", "Silver")
	check(t, []example{
		{name: "the result", body: p(field("", "REF a", text("7.1")), `<fldSimple instr="DATE">`+text(" May")+"</fldSimple>"), want: "7.1 May"},
		{name: "a field in a code", body: p(field("", "IF </instrText></r>"+field("", "REF a", text("1"))+"<r><instrText> = 1", text("yes"))), want: "yes"},
		{name: "no end", body: p(`<r><fldChar fldCharType="begin"/></r>`) + line("Total"), want: "Total"},
		{name: "no start", body: p(`<r><fldChar fldCharType="end"/></r>`, text("Total")), want: "Total"},
		{
			name: "check boxes", want: "[x][ ][x]",
			body: p(field("<checkBox>"+set("default", "1")+"</checkBox>", ""), field("<checkBox>"+set("default", "1")+set("checked", "0")+"</checkBox>", ""), field("<checkBox><checked/></checkBox>", "")),
		},
		{name: "drop-downs", body: p(field("<ddList>"+set("result", "1")+entries+"</ddList>", "", text("Silver"))) + p(field("<ddList>"+entries+"</ddList>", "")), want: "Silver\nBronze"},
		{name: "drawn from the code", body: p(field("", `SYMBOL 109 \f "Symbol" \s 10`), field("", "MACROBUTTON None g: 1"), field("", `EQ \f(3,4)`)), want: "μg: 1 3/4"},
		{name: "a number that is not saved", body: p(field("", "AUTONUM"), text("Fees")), want: "[Number not shown] Fees", unread: []string{"a number: it is a field with no saved result"}},
	})
}

func TestContentControls(t *testing.T) {
	control := func(properties, content string) string {
		return "<sdt><sdtPr>" + properties + "</sdtPr><sdtContent>" + content + "</sdtContent></sdt>"
	}
	const binding = `<dataBinding xpath="/ns0:order[1]/ns0:total[2]" storeItemID="{ab}"/><text/>`
	store := parts{
		"customXml1.xml": "<order><total>1</total><total>950</total></order>", "props.xml": `<item itemID="{AB}"/>`,
		"_rels/customXml1.xml.rels": `<Relationships><Relationship Id="a" Type="customXmlProps" Target="props.xml"/></Relationships>`,
	}
	prompt := set("rStyle", "PlaceholderText")
	check(t, []example{
		{name: "check boxes", body: p(control("<checkbox/>", text("☐")), control("<checkbox>"+set("checked", "1")+"</checkbox>", text("þ"))), want: "[ ][x]"},
		{name: "a drop-down", body: p(control(`<dropDownList><listItem displayText="Gold"/></dropDownList>`, text("Silver"))), want: "Silver"},
		{name: "a prompt", body: control("<showingPlcHdr/>", p(run(prompt, "Enter a "), run(prompt, "date"))), want: "[Not filled in: Enter a date]"},
		{name: "a template's heading", body: p(control("<showingPlcHdr/>", text("Invoice"))), want: "Invoice"},
		{name: "bound to data", body: p(control(binding, text("0.")+text("00"))) + control(binding, line("0.00")) + p(control(binding, "")), parts: store, want: "950\n950\n950"},
	})
}

func TestEquationsAmongText(t *testing.T) {
	fraction := "<oMath><f><num>" + text("3") + "</num><den>" + text("4") + "</den></f></oMath>"
	check(t, []example{
		{name: "between digits", body: p(text("1"), fraction, text("5")), want: "1 3/4 5"},
		{name: "displayed", body: p("<oMathPara>" + fraction + fraction + "</oMathPara>"), want: "3/4\n3/4"},
	})
}
