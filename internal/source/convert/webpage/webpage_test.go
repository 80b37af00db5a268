package webpage_test

import (
	"strings"
	"testing"

	"winnow/internal/source/convert"
	"winnow/internal/source/convert/converttest"
)

func TestHTML(t *testing.T) {
	for page, text := range map[string]string{
		"<title>Shop</title><style>p{}</style><script>x()</script><h2>The\n X1</h2><p>1.6&nbsp;k<b>g</b><br>A &amp; B<!-- no -->": "Shop\n\n## The X1\n\n1.6 kg\nA & B",
		`<p hidden>no<p style="color:red;display: none">no<p>yes <img src="file:///x" alt="a photo"><iframe src="x">no</iframe>`:  "yes [image: a photo]",
		"<ul><li>one<li><li><p>two</ul><pre>a\n  b</pre>":                                                                         "- one\n\n- two\n\na\n  b",
		"<del>999</del> 899<sup></sup> per m<sup>2</sup>":                                                                         "~~999~~ 899 per m^2",
		"<table><tr><th>A<th>B<th>C<tr><td rowspan=2>1<td colspan=2>x<p>y|z<tr><td><td>3<tr><td> </table>end":                     "| A | B | C |\n| 1 | x y\\|z | |\n| | | 3 |\n\nend",
		"<table><tr><td><p>one<p>two<td><table><tr><td>a<td>b</table></table>":                                                    "one\n\ntwo\n\n| a | b |",
		"<meta charset=gbk>\xc1\xaa\xcf\xeb":                                                                                      "联想",
		"<meta charset=gbk>联想":                                                                                                    "联想",
		"\xff\xfeo\x00k\x00":                                                                                                      "ok",
	} {
		t.Run(text, func(t *testing.T) { converttest.Want(t, converttest.Read(t, convert.HTML, page), text, 0) })
	}
	converttest.Want(t, converttest.Read(t, convert.HTML+"; charset=windows-1252", "caf\xe9"), "café", 0)
	converttest.WantError(t, convert.HTML, "caf\xe9", "not valid UTF-8", false)
	converttest.WantError(t, convert.HTML, "<script>render()</script>", "no text", false)
	converttest.WantError(t, convert.HTML, strings.Repeat("x", converttest.MaxText+1), "1 MiB", true)
	converttest.WantError(t, convert.HTML, strings.Repeat("<b>", 500)+strings.Repeat("<p>x", 10_000), "tags", true)
}
