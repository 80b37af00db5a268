package webpage_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"winnow/internal/source/convert"
	"winnow/internal/source/convert/converttest"
	"winnow/internal/source/convert/sample"
)

func TestHTML(t *testing.T) {
	for page, text := range map[string]string{
		"<title>Shop</title><style>p{}</style><script>x()</script><h2>The\n X1</h2><p>1.6&nbsp;k<b>g</b><br>A &amp; B<!-- no -->":         "Shop\n\n## The X1\n\n1.6 kg\nA & B",
		`<p hidden>no<p style="color:red;display: none">no<p>yes <img src="file:///x" width=9 alt="a photo"><iframe height=0>no</iframe>`: "yes [image: a photo]",
		"<ul><li>one<li><li><p>two</ul><pre>a\n  b</pre>":                                                     "- one\n\n- two\n\na\n  b",
		"<del>999</del> 899<sup></sup> per m<sup>2</sup>":                                                     "~~999~~ 899 per m^2",
		"<table><tr><th>A<th>B<th>C<tr><td rowspan=2>1<td colspan=2>x<p>y|z<tr><td><td>3<tr><td> </table>end": "| A | B | C |\n| 1 | x y\\|z | |\n| | | 3 |\n\nend",
		"<table><tr><td><p>one<p>two<td><table><tr><td>a<td>b</table></table>":                                "one\n\ntwo\n\n| a | b |",
		"<meta charset=gbk>\xc1\xaa\xcf\xeb":                                                                  "联想",
		"<meta charset=gbk>联想":                                                                                "联想",
		"\xff\xfeo\x00k\x00":                                                                                  "ok",
	} {
		t.Run(text, func(t *testing.T) { converttest.Want(t, converttest.Read(t, convert.HTML, page), text, 0) })
	}
	converttest.Want(t, converttest.Read(t, convert.HTML+"; charset=windows-1252", "caf\xe9"), "café", 0)
	converttest.WantError(t, convert.HTML, "caf\xe9", "not valid UTF-8", false)
	converttest.WantError(t, convert.HTML, "<script>render()</script>", "no text", false)
	converttest.WantError(t, convert.HTML, strings.Repeat("x", converttest.MaxText+1), "1 MiB", true)
	converttest.WantError(t, convert.HTML, strings.Repeat("<b>", 500)+strings.Repeat("<p>x", 10_000), "tags", true)
}

func wantTexts(t *testing.T, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		if got := converttest.Read(t, convert.HTML, c[0]).Text; got != c[1] {
			t.Errorf("%s\ngot  %q\nwant %q", c[0], got, c[1])
		}
	}
}

func TestStyleSheetsHideText(t *testing.T) {
	for sheet, isHidden := range map[string]bool{
		".a{display:none}":                                                 true,
		"<!-- /* c */ P.a { DISPLAY : None } -->":                          true,
		"#b{display:block} .a{display:none}":                               false,
		".a{display:none} .a{display:block}":                               false,
		".a{display:none ! important} #b{display:block}":                   true,
		"div > p:not(.z), :unknown{display:none}":                          true,
		"body i + p{display:none}":                                         true,
		"body > p{display:none}":                                           false,
		"div :is(.z, .a){display:none}":                                    true,
		".a:hover{display:none}":                                           false,
		"div{ .a{display:none} }":                                          true,
		"p{ &.a{display:none} }":                                           true,
		`.a{display:none} @media (min-width:48em){.md\:on{display:block}}`: false,
		"@media print{.a{display:none}}":                                   false,
		"@media only screen and (max-width: 600px){.a{display:none}}":      false,
		"@media not print{.a{display:none}}":                               true,
		"@media (600px <= width <= 900px){.a{display:none}}":               false,
		"@layer x{#b{display:none}} p{display:block}":                      false,
		"@keyframes x{p{display:none}}":                                    false,
		"div{visibility:hidden}":                                           true,
		"div{visibility:hidden} p{visibility:visible}":                     false,
		"div{opacity:0}":                                                   true,
		"div{opacity:0;animation:appear 1s}":                               false,
		"div{font-size:0} p{font-size:2em}":                                true,
		"div{font-size:0} p{font:700 14px/0 Arial}":                        false,
		"div{max-height:0;overflow:hidden}":                                true,
		"div{max-height:0}":                                                false,
		"div{height:0;padding:0 0 50%;overflow:hidden}":                    false,
		"p{position:absolute;left:-9999px}":                                true,
		"p{position:absolute;clip:rect(0, 0, 0, 0)}":                       true,
		"p{text-indent:-999em}":                                            true,
		"p{mso-hide:all}":                                                  false,
		"body{display:none}":                                               false,
	} {
		got := converttest.Read(t, convert.HTML, "<style>"+sheet+`</style>Seen<div><i></i> <p id=b class="a md:on">Secret</div>`).Text
		if strings.Contains(got, "Secret") == isHidden {
			t.Errorf("%s: got %q", sheet, got)
		}
	}
}

func TestStylesMarkAndSeparateText(t *testing.T) {
	wantTexts(t, [][2]string{
		{`<style>.old{text-decoration:red line-through}</style><p class=old>59<b>.00</b><br>60</p>39`, "~~59.00~~\n~~60~~\n\n39"},
		{`<s style="text-decoration:none">5</s>`, "5"},
		{`$24<span style="vertical-align:super">95</span> $3<small style="position:relative;top:-.5em">50</small>`, "$24^95 $3^50"},
		{`24<span style="font-size:9px">95</span> 3<span class=price-cents>50</span> 1<b>2</b>`, "24 95 3 50 12"},
		{`<span style="margin:0 4px 0 0">2</span>300<span style="display:block">4</span>`, "2 300\n4"},
		{`<div style="display:flex"><span>Qty</span><span>24</span><span>.</span><span>95</span></div>`, "Qty 24.95"},
		{`<div style="display:grid;grid-template-columns:repeat(2,1fr)"><div>In</div> <div>Out</div><div></div><div>5</div></div>`, "| In | Out |\n| | 5 |"},
		{`<style>b:before{content:"\2212" attr(data-c)}b::after{content:"\f101"}</style><b data-c="$">5</b>`, "−$5"},
		{`<style>ol{counter-reset:n;list-style:none}li::before{counter-increment:n;content:counters(n,".") " "}</style><ol><li>a<ol><li>b<li>c</ol><li>d</ol>`,
			"1 a\n1.1 b\n1.2 c\n2 d"},
		{`<div style="background:#fff">a <span style="color:#FFFFFF">b</span> <span style="color:#fff;background:red">c</span></div>`, "a c"},
		{`<style media=print>p{display:none}</style><style>[hidden]{display:block}</style><p hidden>a`, "a"},
	})
}

func TestElements(t *testing.T) {
	wantTexts(t, [][2]string{
		{`<ol start=4><li>a<ol type=a><li>b<li type=I value=9>c</ol><li hidden>x<li>d</ol>`, "4. a\n  a. b\n  IX. c\n5. d"},
		{`<ol reversed><li>a<li>b</ol><ul style="list-style:none"><li>c</ul>`, "2. a\n1. b\nc"},
		{`<select><option>a<option selected>b</select><select><option disabled>c<option>d<option>e</select>`, "b d"},
		{`<select multiple><option>a<option selected>b</select>`, "[ ] a\n[x] b"},
		{`<input value=7><input type=hidden value=8><label><input type=checkbox checked style="display:none">Paid</label>`, "7 [x] Paid"},
		{`<body><script></script><noscript>Turn on scripts</noscript><dialog>No</dialog><details><summary>More</summary>5 kg</details>`, "More\n5 kg"},
		{`<svg><title>No</title><text>1</text><text>2</text></svg> <ruby>漢<rp>(<rt>kan<rp>)</ruby>`, "1 2 漢(kan)"},
		{`<math><mn>1</mn><mfrac><mn>3</mn><mrow><mi>x</mi><mo>+</mo><msup><mn>10</mn><mn>6</mn></msup></mrow></mfrac></math>`, "1 3/(x+10^6)"},
		{`<script type="application/ld+json">{"@context":"https://schema.org","@graph":[{"@type":"WebSite","name":"x"},
			{"price":74.90,"url":"https://example.com/1","availability":"https://schema.org/InStock"}]}</script>`,
			"[Structured data] {graph: [{price: 74.90; availability: InStock}]}"},
		{"<meta charset=iso-2022-jp>\x1b$B1_\x1b(B", "円"},
		{`<?xml version="1.0" encoding="gbk"?>` + "\xc1\xaa", "联"},
		{"<!-- <meta charset=big5>" + strings.Repeat(" ", 2000) + "--><meta charset=gbk>\xc1\xaa", "联"},
		{"<meta charset=windows-1252>\x80", "€"},
	})
}

func TestTables(t *testing.T) {
	const lines = "<table><tr><td>a<td><td>1<tr><td>b<td>2<td></table>"
	wantTexts(t, [][2]string{
		{"<table><tr><th>A<th>B<tr><td>" + lines + "<td></table>", "| A | B |\n| {a; ; 1} {b; 2; } | |"},
		{"<table><tr><td>&nbsp;<td>" + lines + "<td></table>", "| a | | 1 |\n| b | 2 | |"},
		{"<table><tr><td><table><tr><td>Total</table><td><table><tr><td>5</table></table>", "| Total | 5 |"},
		{"<table><tr><td>a<td>10<br>200</table>", "| a | 10; 200 |"},
		{`<table><tr><td>a<td><i class="fa fa-check"></i><td><svg aria-label=No></svg><td>1</table>`, "| a | [image: check] | [image: No] | 1 |"},
		{"<table><tfoot><tr><td>Sum<td>1<tbody><tr><td style=visibility:hidden>x<td>1</table>", "| | 1 |\n| Sum | 1 |"},
		{"<style>div{display:table}p{display:table-row}b{display:table-cell}</style><div><p><b>a</b><b></b><b>1</b></div>", "| a | | 1 |"},
	})
}

func TestPictures(t *testing.T) {
	photo := `<img src="data:image/png;base64,` + base64.StdEncoding.EncodeToString([]byte(sample.PNG(400, 400))) + `">`
	got := converttest.Read(t, convert.HTML, "a"+photo+photo+`<img src=logo.png><img src=t.gif width=1 height=1><img src=b.jpg><img src=c.jpg width=600>`)
	converttest.Want(t, got, "a [Picture A] [Picture A] [Picture not shown] [Picture not shown]", 1)
	if len(got.Unread) != 1 {
		t.Errorf("unread %q", got.Unread)
	}
}

func TestLongSelectorsEnd(t *testing.T) {
	chain := "p " + strings.Repeat("div ", 40)
	wantTexts(t, [][2]string{{"<style>" + chain + ",div:is(" + chain + "){display:none}</style>" + strings.Repeat("<div>", 400) + "a", "a"}})
}

func TestEndlessStylesAreRefused(t *testing.T) {
	sheet := "<style>p{transition:" + strings.Repeat("x", 1<<20) + "}</style>"
	converttest.WantError(t, convert.HTML, sheet+strings.Repeat("<p>a", 200), "style sheets", true)
}

func TestPositions(t *testing.T) {
	for selector, want := range map[string]string{
		"b:nth-child(odd)": "234", "b:nth-child(2n + 2)": "135", "b:nth-child(n+3)": "123", "b:nth-child(-n+2)": "345", "b:nth-child(4)": "1235",
		"b:nth-of-type(even)": "134", "b:nth-of-type(3n)": "1235", "b:nth-last-child(3n+1)": "134", "b:not(:nth-child(even))": "234",
	} {
		page := "<style>" + selector + "{display:none}</style><p><b>1</b><b>2</b><i>3</i><b>4</b><b>5</b>"
		if got := converttest.Read(t, convert.HTML, page).Text; got != want {
			t.Errorf("%s: got %s, want %s", selector, got, want)
		}
	}
}
