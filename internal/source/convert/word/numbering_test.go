package word_test

import (
	"fmt"
	"strings"
	"testing"
)

func level(i int, format, text string, more ...string) string {
	return fmt.Sprintf(`<lvl ilvl="%d">%s</lvl>`, i, strings.Join(more, "")+set("start", "1")+set("numFmt", format)+set("lvlText", text))
}

// lists defines the lists 1 and 2 with the same levels, and overrides for the second.
func lists(levels, overrides string) parts {
	first := set("abstractNumId", "0")
	return parts{"numbering.xml": part(`<abstractNum abstractNumId="0">` + levels + `</abstractNum><num numId="1">` + first + `</num><num numId="2">` + first + overrides + "</num>")}
}

func numPr(list, level int) string {
	return fmt.Sprintf(`<numPr><ilvl val="%d"/><numId val="%d"/></numPr>`, level, list)
}

// items returns a paragraph for each pair of a list and a level.
func items(pairs ...int) (markup string) {
	for i := 0; i < len(pairs); i += 2 {
		markup += p(pPr(numPr(pairs[i], pairs[i+1])), text("x"))
	}
	return markup
}

func TestNumbering(t *testing.T) {
	top := level(0, "decimal", "%1.")
	clauses := top + level(1, "decimal", "%1.%2") + level(2, "lowerLetter", "(%3)")
	byStyle := lists(top+level(1, "decimal", "%1.%2", set("pStyle", "Sub")), "")
	byStyle["styles.xml"] = part(style("paragraph", "Clause", pPr("<numPr>"+set("numId", "1")+"</numPr>")) + style("paragraph", "Sub", set("basedOn", "Clause")))
	linked := styles(style("numbering", "Legal", pPr(numPr(2, 0))))
	linked["numbering.xml"] = part(`<abstractNum abstractNumId="0">` + set("numStyleLink", "Legal") + `</abstractNum><abstractNum abstractNumId="1">` + top + `</abstractNum>` +
		`<num numId="1">` + set("abstractNumId", "0") + `</num><num numId="2">` + set("abstractNumId", "1") + `</num>`)
	check(t, []example{
		{name: "levels", body: items(1, 0, 1, 1, 1, 2, 1, 2, 1, 0, 1, 1), parts: lists(clauses, ""), want: "1. x\n  1.1 x\n    (a) x\n    (b) x\n2. x\n  2.1 x"},
		{name: "a skipped level counts", body: items(1, 1, 1, 0), parts: lists(clauses, ""), want: "  1.1 x\n2. x"},
		{name: "lists count together", body: items(1, 0, 2, 0, 1, 0), parts: lists(clauses, ""), want: "1. x\n2. x\n3. x"},
		{
			name: "a new start", body: items(1, 0, 2, 0, 2, 0, 1, 0), want: "1. x\n7. x\n8. x\n9. x",
			parts: lists(clauses, `<lvlOverride ilvl="0">`+set("startOverride", "7")+"</lvlOverride>"),
		},
		{name: "another format", body: items(1, 0, 2, 0), parts: lists(clauses, `<lvlOverride ilvl="0">`+level(0, "chineseCounting", "第%1条")+"</lvlOverride>"), want: "1. x\n第二条 x"},
		{name: "no restart", body: items(1, 1, 1, 0, 1, 1), parts: lists(top+level(1, "decimal", "%2)", set("lvlRestart", "0")), ""), want: "  1) x\n2. x\n  2) x"},
		{name: "legal", body: items(1, 0, 1, 1), parts: lists(level(0, "upperRoman", "Article %1")+level(1, "decimalZero", "%1.%2", "<isLgl/>"), ""), want: "Article I x\n  1.01 x"},
		{
			name: "through styles", parts: byStyle, want: "1. a\n  1.1 b\nc",
			body: p(pPr(set("pStyle", "Clause")), text("a")) + p(pPr(set("pStyle", "Sub")), text("b")) + p(pPr(set("pStyle", "Sub")+numPr(0, 0)), text("c")),
		},
		{name: "through a list style", body: items(1, 0), parts: linked, want: "1. x"},
		{name: "a deleted item", body: p(pPr(numPr(1, 0)+"<rPr><del/></rPr>"), "<del>"+text("old")+"</del>") + items(1, 0), parts: lists(clauses, ""), want: "1. x"},
		{name: "a number alone in a cell", body: table(row(cell(p(pPr(numPr(1, 0)))), cell(line("Paint")))), parts: lists(clauses, ""), want: "| 1. | Paint |"},
		{
			name: "bullets", body: items(1, 0, 1, 1) + p(pPr(numPr(1, 0))), want: "- x\n  [x] x",
			parts: lists(level(0, "bullet", "o")+level(1, "bullet", "þ", `<rPr><rFonts ascii="Wingdings"/></rPr>`), ""),
		},
	})
}
