package style

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tdewolff/parse/v2/css"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"winnow/internal/source/convert/draft"
)

// A Display is how an element is set among its neighbours.
type Display uint8

// The displays.
const (
	Inline Display = iota
	// Boxed is on the line of its neighbours, in a box of its own.
	Boxed
	Block
	ListItem
	Table
	RowGroup
	Row
	Cell
	// None is not seen, and nor is anything in it.
	None
)

var displays = map[string]Display{
	"inline-block": Boxed, "inline-flex": Boxed, "inline-grid": Boxed, "block": Block, "flex": Block, "grid": Block,
	"flow-root": Block, "-webkit-box": Block, "table-caption": Block, "list-item": ListItem, "table": Table, "inline-table": Table,
	"table-row-group": RowGroup, "table-header-group": RowGroup, "table-footer-group": RowGroup,
	"table-row": Row, "table-cell": Cell, "none": None,
}

// A Style is what the cascade does to the text of an element.
type Style struct {
	Display Display
	// Columns is how many children stand side by side in a flex row or a grid, or 0.
	Columns int
	// SpaceBefore and SpaceAfter say that a margin or padding sets it apart.
	SpaceBefore, SpaceAfter bool
	// Width, Height and FontSize are in pixels. The first two are 0 if they are not known.
	Width, Height, FontSize float64
	Marks                   draft.Style
	Preformatted            bool
	// ListStyle is the kind of a list item's marker, such as "decimal" or "none".
	ListStyle string

	// Invisible says that it takes up room but is not drawn.
	Invisible bool

	content, counterReset, counterIncrement string
	ink, ground                             string // colours, or "" if they are not certain
}

// Root returns the style that a page inherits.
func Root() *Style { return &Style{FontSize: normalSize, ListStyle: "disc"} }

// ShowsText reports whether the element's own text can be seen. If not, that of its children still may be.
func (s *Style) ShowsText() bool {
	const tiny = 2 // pixels
	return !s.Invisible && s.FontSize >= tiny && (s.ink == "" || s.ink != s.ground)
}

// values are those of one element's properties.
type values map[string]string

func (v values) is(property string, among ...string) bool { return slices.Contains(among, v[property]) }

func (v values) pixels(property string) float64 {
	length, _ := pixels(v[property], normalSize)
	return length
}

func (v values) isSet(property string) bool {
	length, isLength := pixels(v[property], normalSize)
	return length > 0 || !isLength && !v.is(property, "", "none", "initial", "inherit", "unset", "0%")
}

func (v values) isOutOfFlow() bool { return v.is("position", "absolute", "fixed") }

func (c *Cascade) compute(n *html.Node, v values, parent *Style) *Style {
	s := &Style{
		Display: displays[v["display"]], Columns: v.columns(),
		SpaceBefore: v.isSet("margin-left") || v.isSet("padding-left"), SpaceAfter: v.isSet("margin-right") || v.isSet("padding-right"),
		Width: v.pixels("width"), Height: v.pixels("height"), FontSize: fontSize(v["font-size"], parent.FontSize),
		Preformatted: v.is("white-space", "pre", "pre-wrap", "pre-line", "break-spaces") || parent.Preformatted && v.is("white-space", "", "inherit"),
		ListStyle:    cmp.Or(listStyle(v["list-style"]), parent.ListStyle),
		content:      v["content"], counterReset: v["counter-reset"], counterIncrement: v["counter-increment"],
		Invisible: v.is("visibility", "hidden", "collapse") || parent.Invisible && !v.is("visibility", "visible", "initial"),
	}
	if v["color"] == "" && n.DataAtom != atom.A {
		s.ink = parent.ink
	}
	if v["background"] == "" && !v.isOutOfFlow() {
		s.ground = parent.ground
	}
	s.Marks = v.marks(n, s.FontSize < parent.FontSize, parent.Marks)
	if s.Display == Inline && (parent.Columns > 0 || v.isOutOfFlow() || v.is("float", "left", "right")) {
		s.Display = Boxed
	}
	if n.DataAtom == atom.Html || n.DataAtom == atom.Body { // if they are hidden, it is until the page has loaded
		s.Display, s.Invisible = Block, false
	} else if v.hides(s.Display, c.HasScripts) {
		s.Display = None
	}
	return s
}

func (v values) marks(n *html.Node, isSmaller bool, inherited draft.Style) (marks draft.Style) {
	// The tags count whatever the style says, since many sheets move or strike the text in another way.
	if n.DataAtom == atom.Del || strings.Contains(v["text-decoration"], "line-through") {
		marks = draft.Struck
	}
	shift := v.pixels("vertical-align")
	if v.is("position", "relative") {
		shift += v.pixels("bottom") - v.pixels("top")
	}
	isShifted := isSmaller && displays[v["display"]] <= Boxed && math.Abs(shift) > 2
	switch {
	case n.DataAtom == atom.Sup, v.is("vertical-align", "super"), isShifted && shift > 0,
		isSmaller && displays[v["display"]] == Inline && v.is("vertical-align", "top", "text-top"):
		return inherited&draft.Struck | marks | draft.Raised
	case n.DataAtom == atom.Sub, v.is("vertical-align", "sub"), isShifted:
		return inherited&draft.Struck | marks | draft.Lowered
	}
	return inherited | marks
}

var fontSizeValue = regexp.MustCompile(`(?:^| )([\d.]+(?:[a-z]+|%)|0)(?:$|[ /])`)

// fontSize reads the size in font-size or in font.
func fontSize(value string, inherited float64) float64 {
	if value == "" || value == "inherit" {
		return inherited
	}
	if match := fontSizeValue.FindStringSubmatch(value); match != nil {
		if percent, err := strconv.ParseFloat(strings.TrimSuffix(match[1], "%"), 64); err == nil {
			return inherited * percent / 100
		}
		if size, ok := pixels(match[1], inherited); ok {
			return size
		}
	}
	if strings.Contains(value, "small") {
		return 0.8 * normalSize
	}
	return normalSize
}

func listStyle(value string) string {
	for word := range strings.FieldsSeq(value) {
		if word != "inside" && word != "outside" && word != "inherit" {
			return word
		}
	}
	return ""
}

var repeatedTrack = regexp.MustCompile(`^repeat\((\d{1,2}),`)

func (v values) columns() (count int) {
	switch {
	case v.is("display", "flex", "inline-flex") && strings.Contains(v["flex-direction"], "column"):
		return 1
	case v.is("display", "flex", "inline-flex"):
		return math.MaxInt
	case !v.is("display", "grid", "inline-grid"):
		return 0
	}
	for _, track := range lex(v["grid-template-columns"]).split(css.WhitespaceToken) {
		if match := repeatedTrack.FindStringSubmatch(track.String()); match != nil {
			times, _ := strconv.Atoi(match[1])
			count += times
		} else if track[0].TokenType != css.LeftBracketToken {
			count++
		}
	}
	return max(count, 1)
}
