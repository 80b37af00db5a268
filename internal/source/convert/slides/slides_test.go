package slides_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"winnow/internal/source/convert"
	"winnow/internal/source/convert/converttest"
	"winnow/internal/source/convert/sample"
)

type parts = map[string]string

const point = 12700

// pptx has slides of 720 by 540 points. The first refers to the other parts, and a layout to the master.
func pptx(others parts, slides ...string) string {
	list, byName := "", parts{}
	for i, slide := range slides {
		name := fmt.Sprintf("slide%d.xml", len(slides)-i) // the names do not give the order
		list, byName[name] = list+`<sldId id="256" r:id="`+name+`"/>`, slide
	}
	files := sample.Related("ppt/presentation.xml", byName)
	files["ppt/presentation.xml"] = sample.OfficePart("presentation", "<sldIdLst>"+list+`</sldIdLst><sldSz cx="9144000" cy="6858000"/>`)
	maps.Copy(files, sample.Related(fmt.Sprintf("ppt/slide%d.xml", len(slides)), others))
	maps.Copy(files, sample.Related("ppt/slideLayout.xml", parts{"slideMaster.xml": others["slideMaster.xml"]}))
	return sample.Zip(files)
}

func tree(shapes ...string) string {
	return "<cSld><spTree>" + strings.Join(shapes, "") + "</spTree></cSld>"
}
func slide(shapes ...string) string { return sample.OfficePart("sld", tree(shapes...)) }

func at(x, y, width, height int) string {
	return fmt.Sprintf(`<off x="%d" y="%d"/><ext cx="%d" cy="%d"/>`, x*point, y*point, width*point, height*point)
}

func p(properties, words string) string {
	return "<p>" + properties + "<r><t>" + words + "</t></r></p>"
}

// shape takes the attributes of its placeholder, and its place. Either may be "".
func shape(placeholder, place, paragraphs string) string {
	if placeholder != "" {
		placeholder = "<nvSpPr><nvPr><ph " + placeholder + "/></nvPr></nvSpPr>"
	}
	if place != "" {
		place = "<spPr><xfrm>" + place + "</xfrm></spPr>"
	}
	return "<sp>" + placeholder + place + "<txBody>" + paragraphs + "</txBody></sp>"
}

func box(x, y int, words string) string { return shape("", at(x, y, 200, 30), p("", words)) }

func frame(graphic string) string {
	return "<graphicFrame><xfrm>" + at(0, 100, 400, 300) + "</xfrm><graphic><graphicData>" + graphic + "</graphicData></graphic></graphicFrame>"
}

type example struct {
	name, slide string
	parts       parts
	want        string
}

func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			if got := converttest.Read(t, convert.Slides, pptx(e.parts, e.slide)); got.Text != e.want {
				t.Errorf("got  %q\nwant %q", got.Text, e.want)
			}
		})
	}
}

func TestSlidesAreInOrder(t *testing.T) {
	hidden := `<sld show="0">` + tree(box(0, 0, "Hidden")) + "</sld>"
	notes := parts{"notesSlide.xml": slide(shape(`type="body"`, "", p("", "Smile")), shape(`type="sldNum"`, "", p("", "1")))}
	number := shape(`type="sldNum"`, "", `<p><fld type="slidenum"><t>‹#›</t></fld></p>`)
	file := pptx(notes, slide(box(0, 0, "One")), hidden, slide(), slide(number, box(0, 0, "Four")))
	converttest.Want(t, converttest.Read(t, convert.Slides, file), "One\n\n[Speaker notes]\nSmile\f\fFour\n4", 0)
}

func TestReadingOrder(t *testing.T) {
	prose := func(x int, words string) string { return shape("", at(x, 100, 200, 300), p("", words)+p("", "more")) }
	group := "<grpSp><grpSpPr><xfrm>" + at(0, 300, 200, 30) + `<chOff x="12700000" y="0"/><chExt cx="2540000" cy="381000"/></xfrm></grpSpPr>` + box(1000, 0, "Low") + "</grpSp>"
	check(t, []example{
		{name: "title first, then from the top", slide: slide(box(0, 200, "b"), shape(`type="title"`, at(0, 400, 200, 30), p("", "Title")), box(0, 100, "a")), want: "# Title\na\nb"},
		{name: "columns in turn", slide: slide(box(300, 50, "Cons"), box(0, 50, "Pros"), prose(300, "Dear"), prose(0, "Fast")), want: "Pros\nFast\nmore\nCons\nDear\nmore"},
		{
			name: "a grid", want: "| Item | In | Out |\n| Rent | | 500 |",
			slide: slide(box(0, 50, "Item"), box(0, 90, "Rent"), box(250, 50, "In"), box(500, 52, "Out"), box(500, 88, "500")),
		},
		{name: "on top of another", slide: slide(box(0, 200, "Inside"), prose(0, "Panel")), want: "Panel\nmore\nInside"},
		{name: "a group's coordinates", slide: slide(group, box(0, 100, "High")), want: "High\nLow"},
		{name: "off the slide", slide: slide(box(730, 0, "Right"), box(0, -40, "Above"), box(-100, 0, "Partly")), want: "Partly"},
		{name: "hidden", slide: slide(strings.Replace(box(0, 0, "Old"), "<sp>", `<sp><nvSpPr><cNvPr hidden="1"/></nvSpPr>`, 1), box(0, 50, "New")), want: "New"},
	})
}

func TestLayoutsAndMasters(t *testing.T) {
	design := parts{
		"slideLayout.xml": slide(shape(`idx="1"`, at(0, 300, 200, 30), p("", "Click to add")), shape(`idx="2"`, "", ""), box(0, 200, "Price")),
		"slideMaster.xml": sample.OfficePart("sldMaster", tree(shape(`type="body"`, at(0, 100, 200, 30), ""), box(0, 500, "Acme"))+
			`<txStyles><bodyStyle><lvl1pPr><buChar char="•"/></lvl1pPr></bodyStyle></txStyles>`),
	}
	shapes := tree(shape(`idx="1"`, "", p("<pPr><buNone/></pPr>", "90")), shape(`idx="2"`, "", p("", "Top")))
	check(t, []example{
		{name: "places, bullets and fixed text", slide: "<sld>" + shapes + "</sld>", parts: design, want: "- Top\nPrice\n90\nAcme"},
		{name: "turned off", slide: `<sld showMasterSp="0">` + shapes + "</sld>", parts: design, want: "- Top\n90"},
	})
}

func TestText(t *testing.T) {
	numbered := func(level int, scheme, words string) string {
		return p(fmt.Sprintf(`<pPr lvl="%d"><buAutoNum %s/></pPr>`, level, scheme), words)
	}
	const digits, letters = `type="arabicPeriod" startAt="3"`, `type="alphaLcParenR"`
	runs := `<p><r><rPr strike="sngStrike"/><t>25</t></r><r><rPr strike="noStrike"/><t>19</t></r><r><rPr baseline="30000"/><t>99</t></r><br/>` +
		`<r><rPr><sym typeface="Symbol"/></rPr><t>50 &#xF06D;g</t></r><r><rPr><noFill/></rPr><t>unseen</t></r><r><rPr cap="all"/><t> net</t></r></p>`
	cell := func(attributes, words string) string {
		return "<tc " + attributes + "><txBody>" + p("", words) + "</txBody></tc>"
	}
	check(t, []example{
		{
			name: "numbers", want: "3. a\n  a) b\n4. c\nd\n3. e",
			slide: slide(shape("", "", numbered(0, digits, "a")+numbered(1, letters, "b")+p("", "")+numbered(0, digits, "c")+p("", "d")+numbered(0, digits, "e"))),
		},
		{name: "formatting", slide: slide(shape("", "", runs)), want: "~~25~~19^99\n50 μg NET"},
		{name: "merged cells", slide: slide(frame("<tbl><tr>" + cell(`gridSpan="2"`, "a") + cell(`hMerge="1"`, "covered") + cell("", "b") + "</tr></tbl>")), want: "| a | | b |"},
		{name: "a picture", slide: slide(box(0, 0, "See"), frame(`<pic><blip r:embed="a.png"/></pic>`)), parts: parts{"a.png": sample.PNG(800, 600)}, want: "See\n[Picture A]"},
	})
}

func TestChartsAndDiagrams(t *testing.T) {
	points := func(values ...string) (markup string) {
		for i, value := range values {
			if value != "" {
				markup += fmt.Sprintf(`<pt idx="%d"><v>%s</v></pt>`, i, value)
			}
		}
		return markup
	}
	numbers := func(format string, values ...string) string {
		return "<numCache><formatCode>" + format + "</formatCode>" + points(values...) + "</numCache>"
	}
	series := func(name, labels, values string) string {
		return "<ser><tx><v>" + name + "</v></tx><cat>" + labels + "</cat><val>" + values + "</val></ser>"
	}
	chart := func(plot string) parts {
		return parts{"chart.xml": "<chartSpace><chart><title><tx><rich>" + p("", "Sales") + "</rich></tx></title><plotArea>" + plot + "</plotArea></chart></chartSpace>"}
	}
	days, quarters := numbers("m/d/yyyy", "45352", "45353"), "<lvl>"+points("Q3", "Q4")+"</lvl><lvl>"+points("2024")+"</lvl>"
	onSlide := slide(frame(`<chart r:id="chart.xml"/>`))
	node := func(id string) string { return `<pt modelId="` + id + `"><t>` + p("", id) + "</t></pt>" }
	outline := `<dataModel><pt modelId="0" type="doc"/>` + node("Clerk") + node("Audit") + node("Board") +
		`<cxn srcId="0" destId="Audit" srcOrd="1"/><cxn srcId="0" destId="Board" srcOrd="0"/><cxn srcId="Board" destId="Clerk"/><cxn srcId="Clerk" destId="Board"/></dataModel>`
	check(t, []example{
		{
			name: "series", slide: onSlide, want: "[Chart]\nSales\n| | Net | Share |\n| 2024-03-01 | 4.4 | |\n| 2024-03-02 | -2 | 35% |",
			parts: chart("<barChart>" + series("Net", days, numbers("General", "4.4000000000000004", "-2")) + series("Share", days, numbers("0%", "", "0.35")) + "</barChart>"),
		},
		{
			name: "a pie's percentages", slide: onSlide, want: "[Chart]\nSales\n| | Net |\n| 2024 Q3 | 1 (13%) |\n| 2024 Q4 | 7 (88%) |",
			parts: chart("<pieChart>" + series("Net", quarters, numbers("General", "1", "7")) + `<dLbls><showPercent val="1"/></dLbls></pieChart>`),
		},
		{name: "SmartArt", slide: slide(frame(`<relIds r:dm="data.xml"/>`)), parts: parts{"data.xml": outline}, want: "- Board\n  - Clerk\n- Audit"},
	})
}

func TestRefusals(t *testing.T) {
	converttest.WantError(t, convert.Slides, sample.Zip(parts{"a.txt": "a"}), "no presentation", false)
	converttest.WantError(t, convert.Slides, pptx(nil, slide(), slide()), "no text", false)
	converttest.WantError(t, convert.Slides, pptx(nil, "<sld>"), "damaged", false)
}

func TestAShapeOnACellIsInIt(t *testing.T) {
	row := func(name string) string {
		return fmt.Sprintf(`<tr h="%d"><tc><txBody>%s</txBody></tc><tc/></tr>`, 150*point, p("", name))
	}
	table := frame(fmt.Sprintf(`<tbl><tblGrid><gridCol w="%d"/><gridCol w="%[1]d"/></tblGrid>`, 200*point) + row("a") + row("b") + "</tbl>")
	check(t, []example{
		{name: "a tick", slide: slide(table, box(200, 300, "✓")), want: "| a | |\n| b | ✓ |"},
		{name: "a bullet", slide: slide(table, shape("", at(200, 100, 99, 30), p(`<pPr><buChar char="•"/></pPr>`, "5"))), want: "| a | • 5 |\n| b | |"},
	})
}
