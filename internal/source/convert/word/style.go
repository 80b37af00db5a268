package word

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"winnow/internal/source/convert/ooxml"
)

// styles are a document's styles and its default formatting.
type styles struct {
	byID        map[string]*ooxml.Node
	defaults    map[string]string // the id of each type's default style
	runDefaults *ooxml.Node
	chains      map[string]chain
}

// A chain is a style and those that it is based on, the nearest first.
type chain []*ooxml.Node

func newStyles(root *ooxml.Node) *styles {
	s := &styles{
		byID: map[string]*ooxml.Node{}, defaults: map[string]string{}, chains: map[string]chain{},
		runDefaults: root.Child("docDefaults", "rPrDefault", "rPr"),
	}
	for style := range root.All("style") {
		s.byID[style.Attr("styleId")] = style
		if style.Is("default") {
			s.defaults[style.Attr("type")] = style.Attr("styleId")
		}
	}
	delete(s.byID, "") // or every style that is based on none would be based on one that lacks an id
	return s
}

// chain returns a style's chain, or that of its type's default style if there is no such style.
func (s *styles) chain(kind, id string) chain {
	const longest = 20
	if s.byID[id] == nil {
		id = s.defaults[kind]
	}
	c, isKnown := s.chains[id]
	if !isKnown {
		for style := s.byID[id]; style != nil && len(c) < longest && !slices.Contains(c, style); style = s.byID[style.Val("basedOn")] {
			c = append(c, style)
		}
		s.chains[id] = c
	}
	return c
}

// get returns the nearest element at a path.
func (c chain) get(path ...string) *ooxml.Node {
	for _, style := range c {
		if n := style.Child(path...); n != nil {
			return n
		}
	}
	return nil
}

// name is that of the style itself, in lower case. Those of built-in styles are English in every language.
func (c chain) name() string { return strings.ToLower(c.get("name").Val()) }

// headingLevel returns a paragraph's level in the outline, from 1, or 0 for body text.
func headingLevel(properties *ooxml.Node, style chain) int {
	const bodyText = 9
	if level := cmp.Or(properties.Child("outlineLvl"), style.get("pPr", "outlineLvl")); level != nil {
		return max(min(level.Int("val", bodyText), bodyText)+1, 0) % (bodyText + 1)
	}
	if style.name() == "title" {
		return 1
	}
	digit, isHeading := strings.CutPrefix(style.name(), "heading ")
	if level, _ := strconv.Atoi(digit); isHeading && level <= bodyText {
		return max(level, 0)
	}
	return 0
}

// A runFormat is the formatting of a run: its own, and that of the character, paragraph and table styles.
type runFormat struct {
	direct, defaults *ooxml.Node
	styles           [3]chain
	isPrompt         bool
}

func (s story) runFormat(direct *ooxml.Node, paragraphStyle chain) runFormat {
	characterStyle := s.styles.chain("character", direct.Val("rStyle"))
	return runFormat{direct: direct, defaults: s.styles.runDefaults, styles: [3]chain{characterStyle, paragraphStyle, s.cell}}
}

func (f runFormat) get(name string) *ooxml.Node {
	found := f.direct.Child(name)
	for _, style := range f.styles {
		if found == nil {
			found = style.get("rPr", name)
		}
	}
	return cmp.Or(found, f.defaults.Child(name))
}

// toggle reads a property that each kind of style turns over, unless the run itself sets it.
func (f runFormat) toggle(name string) (isOn bool) {
	if own := f.direct.Child(name); own != nil {
		return own.On()
	}
	for _, style := range f.styles {
		isOn = isOn != style.get("rPr", name).On()
	}
	return isOn || f.defaults.Child(name).On()
}

// font returns the font of one range of characters: "ascii" or "hAnsi". It is "" if the theme chooses it.
func (f runFormat) font(characters string) string {
	candidates := []*ooxml.Node{f.direct.Child("rFonts")}
	for _, style := range slices.Concat(f.styles[:]...) {
		candidates = append(candidates, style.Child("rPr", "rFonts"))
	}
	for _, fonts := range append(candidates, f.defaults.Child("rFonts")) {
		if fonts.Attr(characters+"Theme") != "" {
			return ""
		} else if font := fonts.Attr(characters); font != "" {
			return font
		}
	}
	return ""
}

// halfPoints reads a size or a shift, which Strict files may give in points.
func halfPoints(n *ooxml.Node, otherwise float64) float64 {
	number, isPoints := strings.CutSuffix(n.Val(), "pt")
	value, err := strconv.ParseFloat(number, 64)
	switch {
	case err != nil:
		return otherwise
	case isPoints:
		return 2 * value
	}
	return value
}

func (f runFormat) size() float64 {
	const usual = 20
	return halfPoints(f.get("sz"), usual)
}

// isDeleted reports whether the properties of a paragraph's mark, a row or a cell record its deletion.
func isDeleted(properties *ooxml.Node) bool {
	return cmp.Or(properties.Child("del"), properties.Child("moveFrom"), properties.Child("cellDel")) != nil
}
