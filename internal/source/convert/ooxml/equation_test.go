package ooxml_test

import (
	"regexp"
	"testing"

	"winnow/internal/source/convert/ooxml"
	"winnow/internal/source/convert/sample"
)

func TestEquation(t *testing.T) {
	const half = "<f><num>1</num><den>2</den></f>"
	bareText := regexp.MustCompile(`>([^<]+)`)
	for markup, want := range map[string]string{
		"<f><num>a+b</num><den>2c</den></f>": "(a+b)/(2c)",
		"<f><num>1</num><den>xy</den></f>":   "1/(xy)",
		"1" + half:                           "1 1/2",
		half + "x":                           "(1/2)x",
		"3÷" + half:                          "3÷(1/2)",
		"<sSup><e>" + half + "</e><sup>n-1</sup></sSup>":                       "(1/2)^(n-1)",
		"<sSup><e>10</e><sup>2</sup></sSup>5":                                  "10^2 5",
		"2<sSup><e>3</e><sup>2</sup></sSup>":                                   "2 3^2",
		"<sSubSup><e><d><e>a</e></d></e><sub>i</sub><sup>2</sup></sSubSup>":    "(a)_i^2",
		"<rad><deg/><e>𝑥+1</e></rad>":                                          "√(x+1)",
		"<rad><deg>3</deg><e>8</e></rad>":                                      "(8^(1/3))",
		"<func><fName>sin</fName><e>x</e></func>":                              "sin(x)",
		`<d><dPr><begChr val="{"/><endChr val=""/></dPr><e>a</e><e>b</e></d>`:  "{a|b",
		"<m><mr><e>1</e><e>2</e></mr><mr><e>3</e><e/></mr></m>":                "[1, 2; 3, ]",
		"<eqArr><e>x&amp;=1</e><e>y&amp;=2</e></eqArr>":                        "x=1; y=2",
		"<del>1</del><ins>2</ins>":                                             "2",
		`<nary><naryPr><chr val="∑"/></naryPr><sub>i=1</sub><e>i+1</e></nary>`: "∑_(i=1) (i+1)",
	} {
		file := sample.Zip(map[string]string{"math.xml": bareText.ReplaceAllString("<oMath>"+markup+"</oMath>", "><r><t>$1</t></r>")})
		pkg, err := ooxml.OpenPackage(t.Context(), []byte(file), ".docx", 1<<20)
		if err != nil {
			t.Fatal(err)
		}
		part, err := pkg.Main("math.xml")
		if got := ooxml.Equation(part.Root()); got != want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", markup, got, err, want)
		}
	}
}
