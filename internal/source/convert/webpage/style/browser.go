package style

// browserSheet is what a browser does without being told.
const browserSheet = `
script, style, template, noembed, noframes, datalist, rp, dialog:not([open]), [popover], audio, video,
	svg title, desc, defs, symbol, metadata, annotation, annotation-xml, mphantom, svg [display=none] { display: none }
html, body, title, address, article, aside, blockquote, caption, center, dd, details, dialog[open], dir, div, dl, dt, fieldset,
	figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, hgroup, hr, legend, main, menu, nav, ol, p, pre, search,
	section, summary, textarea, ul { display: block }
li { display: list-item }
table { display: table }
thead, tbody, tfoot { display: table-row-group }
tr { display: table-row }
td, th { display: table-cell }
button, label, select, svg, text, tspan[x], mtd { display: inline-block }
template[shadowrootmode] { display: inline }
[hidden] { display: none }
svg [visibility=hidden] { visibility: hidden }
s, strike { text-decoration: line-through }
pre, textarea { white-space: pre }
small { font-size: 80% }
table, font[size], button, input, select, textarea { font-size: medium }
q::before { content: "“" }
q::after { content: "”" }
ul, menu, dir { list-style: disc }
ol, li[type="1"] { list-style: decimal }
ol[type="a"], li[type="a"] { list-style: lower-alpha }
ol[type="A"], li[type="A"] { list-style: upper-alpha }
ol[type="i"], li[type="i"] { list-style: lower-roman }
ol[type="I"], li[type="I"] { list-style: upper-roman }`
