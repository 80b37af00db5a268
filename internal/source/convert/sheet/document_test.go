package sheet_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"winnow/internal/source/convert"
	"winnow/internal/source/convert/converttest"
	"winnow/internal/source/convert/sample"
)

// written is a workbook whose one sheet has the given markup. Its styles are: plain, struck, Wingdings, ;;; and a Japanese date.
func written(settings, sheet, sharedStrings string) string {
	const main = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	const relationships = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	relate := func(kind, target string) string {
		return `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="r" Type="` +
			relationships + "/" + kind + `" Target="` + target + `"/></Relationships>`
	}
	return sample.Zip(map[string]string{
		"_rels/.rels":                relate("officeDocument", "xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels": relate("worksheet", "worksheets/sheet1.xml"),
		"xl/workbook.xml":            `<workbook ` + main + ` xmlns:r="` + relationships + `"><sheets><sheet name="S" sheetId="1" r:id="r"/></sheets>` + settings + `</workbook>`,
		"xl/worksheets/sheet1.xml":   `<worksheet ` + main + `>` + sheet + `</worksheet>`,
		"xl/sharedStrings.xml":       `<sst ` + main + `>` + sharedStrings + `</sst>`,
		"xl/styles.xml": `<styleSheet ` + main + `><numFmts><numFmt numFmtId="164" formatCode=";;;"/></numFmts>` +
			`<fonts><font/><font><strike/></font><font><name val="Wingdings"/></font></fonts>` +
			`<cellXfs><xf/><xf fontId="1"/><xf fontId="2"/><xf numFmtId="164"/><xf numFmtId="57"/></cellXfs></styleSheet>`,
	})
}

func TestCells(t *testing.T) {
	const recalculate, unsaved = `<calcPr fullCalcOnLoad="1"/>`, "[formula with no saved result]"
	for name, tt := range map[string]struct{ settings, cells, shared, want string }{
		"a struck number":    {cells: `<c s="1"><v>1200</v></c>`, want: "~~1200~~"},
		"a struck first run": {cells: `<c s="1" t="s"><v>0</v></c>`, shared: `<si><r><t>1200</t></r><r><rPr/><t> 900</t></r></si>`, want: "~~1200~~ 900"},
		"a raised run":       {cells: `<c t="inlineStr"><is><r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>6</t></r></is></c>`, want: "10^6"},
		"a phonetic guide": {cells: `<c t="s"><v>0</v></c><c t="s"><v>1</v></c>`, want: "東京 | ~~大阪~~",
			shared: `<si><t>東京</t><rPh><t>トウキョウ</t></rPh></si><si><r><rPr><strike/></rPr><t>大阪</t></r><rPh><t>オオサカ</t></rPh></si>`},
		"a symbol font":         {cells: `<c s="2" t="inlineStr"><is><t>ü</t></is></c>`, want: "✓"},
		"an error":              {cells: `<c t="e"><f>1/0</f><v>#DIV/0!</v></c>`, want: "#DIV/0!"},
		"a format that hides":   {cells: `<c s="3"><v>1</v></c><c s="3" t="str"><f>A1</f><v>x</v></c><c><v>2</v></c>`, want: "2"},
		"a date from 1904":      {settings: `<workbookPr date1904="1"/>`, cells: `<c s="4"><v>43890</v></c>`, want: "2024-03-01"},
		"no saved result":       {cells: `<c><f>1+1</f><v/></c><c t="str"><f>""</f><v/></c>`, want: unsaved},
		"zeros for results":     {settings: recalculate, cells: `<c><f>1+1</f><v>0</v></c>`, want: unsaved},
		"a zero among results":  {settings: recalculate, cells: `<c><f>1-1</f><v>0</v></c><c><f>1+1</f><v>2</v></c>`, want: "0 | 2"},
		"a picture in the cell": {cells: `<c t="e" vm="1"><v>#VALUE!</v></c>`, want: "[picture in a cell]"},
	} {
		t.Run(name, func(t *testing.T) {
			got := converttest.Read(t, convert.Workbook, written(tt.settings, "<sheetData><row>"+tt.cells+"</row></sheetData>", tt.shared))
			converttest.Want(t, got, "# S\n| "+tt.want+" |", 0)
			if isMarked := strings.HasPrefix(tt.want, "["); isMarked != (len(got.Unread) == 1) {
				t.Errorf("unread: %q", got.Unread)
			}
		})
	}
}

func TestWhatHasNoSizeIsLeftOut(t *testing.T) {
	file := written("", `<cols><col min="1" max="1" width="0" customWidth="1"/><col min="2" max="2" width="0"/></cols><sheetData>`+
		`<row><c><v>1</v></c><c><v>2</v></c></row><row ht="0" customHeight="1"><c><v>3</v></c><c><v>4</v></c></row></sheetData>`, "")
	converttest.Want(t, converttest.Read(t, convert.Workbook, file), "# S\n| 2 |", 0)
}

func TestAnInvoiceKeepsItsPositions(t *testing.T) {
	file := sample.EditedSheet([][]any{
		{nil, "Invoice 17"}, {}, {nil, "Group", nil, "Item", "Cost", "Price"},
		{nil, "Tools", nil, "Saw", 4, 9}, {nil, nil, nil, "File", 1, 3}, {nil, nil, nil, "Withdrawn", 1, 2}, {nil, nil, nil, nil, nil, 12},
	}, sample.Merge("B1", "F1"), sample.Merge("B4", "B6"), sample.HideColumn("E"), sample.HideRow(6),
		func(book *excelize.File) error {
			return book.SetHeaderFooter("Sheet1", &excelize.HeaderFooterOptions{OddFooter: `&L&"Arial"&8Hill && Dale&RPage &P`})
		})
	converttest.Want(t, converttest.Read(t, convert.Workbook, file),
		"# Sheet1\n| Invoice 17 |\n| Group | Item | Price |\n| Tools | Saw | 9 |\n| Tools | File | 3 |\n| | | 12 |\nHill & Dale", 0)
}

func TestOnlyVisibleSheetsAreShown(t *testing.T) {
	rows := [][]any{{"x"}}
	file := sample.Workbook(sample.Sheet{Name: "A", Rows: rows}, sample.Sheet{Name: "B", Rows: rows, Hidden: true},
		sample.Sheet{Name: "C"}, sample.Sheet{Name: "D", Rows: rows})
	converttest.Want(t, converttest.Read(t, convert.Workbook, file), "# A\n| x |\n\n# D\n| x |", 0)
}

func TestWhatFloatsOverTheCells(t *testing.T) {
	for name, tt := range map[string]struct {
		edit     sample.Edit
		want     string
		pictures int
	}{
		"a text box": {want: "| a |\nPaid in full\n| b |", edit: func(book *excelize.File) error {
			return book.AddShape("Sheet1", &excelize.Shape{Cell: "C2", Type: "rect", Paragraph: []excelize.RichTextRun{{Text: "Paid in full"}}})
		}},
		"a picture": {want: "| a |\n| b | [Picture A] |", pictures: 1, edit: func(book *excelize.File) error {
			return book.AddPictureFromBytes("Sheet1", "B2", &excelize.Picture{Extension: ".png", File: []byte(sample.PNG(600, 600))})
		}},
		"a check box": {want: "| a |\n| b | [x] Express |", edit: func(book *excelize.File) error {
			return book.AddFormControl("Sheet1", excelize.FormControl{Cell: "B2", Type: excelize.FormControlCheckBox, Text: "Express", Checked: true, Height: 18})
		}},
		"a note that is not displayed": {want: "| a |\n| b |", edit: func(book *excelize.File) error {
			return book.AddComment("Sheet1", excelize.Comment{Cell: "A1", Text: "Ask first"})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			got := converttest.Read(t, convert.Workbook, sample.EditedSheet([][]any{{"a"}, {"b"}}, tt.edit))
			converttest.Want(t, got, "# Sheet1\n"+tt.want, tt.pictures)
		})
	}
}

func TestAChartWithNoSavedDataIsListed(t *testing.T) {
	got := converttest.Read(t, convert.Workbook, sample.EditedSheet([][]any{{1}}, func(book *excelize.File) error {
		return book.AddChart("Sheet1", "B2", &excelize.Chart{Type: excelize.Col, Series: []excelize.ChartSeries{{Values: "Other!$A$1:$A$2"}}})
	}))
	if !slices.ContainsFunc(got.Unread, func(what string) bool { return strings.HasPrefix(what, "a chart") }) {
		t.Errorf("got %q, and unread %q", got.Text, got.Unread)
	}
}

func TestDamagedSheets(t *testing.T) {
	converttest.WantError(t, convert.Workbook, written("", "<sheetData><row><c><v>1</v></row></sheetData>", ""), "damaged", false)
	overlapping := `<sheetData><row><c><v>1</v></c><c><v>2</v></c></row></sheetData>` +
		`<mergeCells><mergeCell ref="A1:XFD1048576"/><mergeCell ref="B1:C1"/><mergeCell ref="D4:A1"/></mergeCells>`
	converttest.Want(t, converttest.Read(t, convert.Workbook, written("", overlapping, "")), "# S\n| 1 |", 0)
}

func TestAChartDoesNotCutATable(t *testing.T) {
	got := converttest.Read(t, convert.Workbook, sample.EditedSheet([][]any{{"1\n200"}, {2}, {3}}, func(book *excelize.File) error {
		return book.AddChart("Sheet1", "C2", &excelize.Chart{Type: excelize.Col, Series: []excelize.ChartSeries{{Values: "Other!$A$1:$A$2"}}})
	}))
	if !strings.Contains(got.Text, "| 1; 200 |\n| 2 |\n| 3 |\n") {
		t.Errorf("got %q", got.Text)
	}
}

func TestWhiteText(t *testing.T) {
	white := func(font excelize.Font, fill ...string) sample.Edit {
		return func(book *excelize.File) error {
			style, err := book.NewStyle(&excelize.Style{Font: &font, Fill: excelize.Fill{Type: "pattern", Pattern: len(fill), Color: fill}})
			return errors.Join(err, book.SetCellStyle("Sheet1", "A1", "A1", style))
		}
	}
	table := func(book *excelize.File) error { return book.AddTable("Sheet1", &excelize.Table{Range: "A1:B2"}) }
	plain := excelize.Font{Color: "FFFFFF"}
	for name, tt := range map[string]struct {
		edits []sample.Edit
		want  string
	}{
		"on nothing":       {[]sample.Edit{white(plain)}, "| b |"},
		"from the theme":   {[]sample.Edit{white(excelize.Font{ColorTheme: new(0)})}, "| b |"},
		"black in it":      {[]sample.Edit{white(excelize.Font{ColorTheme: new(1)})}, "| a | b |"},
		"on white":         {[]sample.Edit{white(plain, "FFFFFF")}, "| b |"},
		"on blue":          {[]sample.Edit{white(plain, "000080")}, "| a | b |"},
		"in a table style": {[]sample.Edit{white(plain), table}, "| a | b |"},
	} {
		t.Run(name, func(t *testing.T) {
			converttest.Want(t, converttest.Read(t, convert.Workbook, sample.EditedSheet([][]any{{"a", "b"}}, tt.edits...)), "# Sheet1\n"+tt.want, 0)
		})
	}
}
