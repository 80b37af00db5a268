package word

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"winnow/internal/source/convert/numeral"
	"winnow/internal/source/convert/ooxml"
	"winnow/internal/source/convert/symbol"
)

const listLevels = 9

// numbering works out the automatic numbers of paragraphs, in the order of the text.
type numbering struct {
	styles *styles
	lists  map[string]*list // by numId
}

// A list is a num element. Those with the same abstract definition count together.
type list struct {
	levels [listLevels]*ooxml.Node
	starts [listLevels]int
	// restarts says which levels start again when this list first uses them.
	restarts [listLevels]bool
	counters *[listLevels]counter
}

type counter struct {
	value     int
	isStarted bool
}

func newNumbering(root *ooxml.Node, s *styles) *numbering {
	abstracts, abstractOf := map[string]*ooxml.Node{}, map[string]string{}
	for n := range root.All("abstractNum") {
		abstracts[n.Attr("abstractNumId")] = n
	}
	for n := range root.All("num") {
		abstractOf[n.Attr("numId")] = n.Val("abstractNumId")
	}
	lists, definitions := map[string]*list{}, map[*ooxml.Node]list{}
	for n := range root.All("num") {
		abstract := abstracts[n.Val("abstractNumId")]
		if link := abstract.Val("numStyleLink"); link != "" { // a list style has the definition
			abstract = cmp.Or(abstracts[abstractOf[s.byID[link].Val("pPr", "numPr", "numId")]], abstract)
		}
		l, isRead := definitions[abstract]
		if !isRead {
			l.counters = new([listLevels]counter)
			l.define(abstract)
			definitions[abstract] = l
		}
		l.override(n)
		lists[n.Attr("numId")] = &l
	}
	delete(lists, "0") // it takes a paragraph out of its style's list
	delete(lists, "")
	return &numbering{styles: s, lists: lists}
}

func levelOf(n *ooxml.Node, attribute string) int {
	return min(max(n.Int(attribute, 0), 0), listLevels-1)
}

func (l *list) define(parent *ooxml.Node) {
	for level := range parent.All("lvl") {
		i := levelOf(level, "ilvl")
		l.levels[i], l.starts[i] = level, level.Child("start").Int("val", l.starts[i])
	}
}

func (l *list) override(num *ooxml.Node) {
	l.define(num)
	for override := range num.All("lvlOverride") {
		if start := override.Child("startOverride"); start != nil {
			i := levelOf(override, "ilvl")
			l.starts[i], l.restarts[i] = start.Int("val", 0), true
		}
	}
}

// An item is a paragraph's place in a list.
type item struct {
	mark     string
	level    int
	isBullet bool
}

// next counts a paragraph. The item has no mark if it is in no list.
func (n *numbering) next(properties *ooxml.Node, style chain) item {
	l := n.lists[cmp.Or(properties.Child("numPr", "numId"), style.get("pPr", "numPr", "numId")).Val()]
	if l == nil {
		return item{}
	}
	level := l.levelFor(properties, style)
	definition := l.levels[level]
	l.count(level)
	text, font := definition.Val("lvlText"), definition.Child("rPr", "rFonts").Attr("ascii")
	switch {
	case definition.Child("rPr", "vanish").On():
		return item{}
	case definition.Val("numFmt") == "bullet":
		return item{symbol.Bullet(font, text), level, true}
	}
	const longestText = 255 // Word's limit
	return item{level: level, mark: levelNumber.ReplaceAllStringFunc(fmt.Sprintf("%.*s", longestText, text), func(reference string) string {
		return l.numeral(int(reference[1]-'1'), definition.Child("isLgl").On())
	})}
}

var levelNumber = regexp.MustCompile(`%[1-9]`)

func (l *list) levelFor(properties *ooxml.Node, style chain) int {
	if own := properties.Child("numPr", "ilvl"); own != nil {
		return levelOf(own, "val")
	}
	for _, s := range style {
		for i, level := range l.levels {
			if id := level.Val("pStyle"); id != "" && id == s.Attr("styleId") {
				return i
			}
		}
		if level := s.Child("pPr", "numPr", "ilvl"); level != nil {
			return levelOf(level, "val")
		}
	}
	return 0
}

// count moves a level on. That starts those above it which were skipped, and ends those below.
func (l *list) count(level int) {
	for i := range l.counters {
		c := &l.counters[i]
		switch {
		case i > level:
			if level < l.levels[i].Child("lvlRestart").Int("val", listLevels) {
				c.isStarted = false
			}
		case !c.isStarted || i == level && l.restarts[i]:
			*c, l.restarts[i] = counter{l.starts[i], true}, false
		case i == level:
			c.value++
		}
	}
}

// numeral writes a level's number. Legal numbering has digits at all levels.
func (l *list) numeral(level int, isLegal bool) string {
	format, value := l.levels[level].Child("numFmt"), l.starts[level]
	if l.counters[level].isStarted {
		value = l.counters[level].value
	}
	switch name := format.Val(); {
	case name == "bullet":
		return ""
	case isLegal && name != "decimalZero" && name != "none":
		return numeral.Format("decimal", value)
	case name == "custom": // a sample such as "001, 002, 003, ..."
		const widest = 5
		return fmt.Sprintf("%0*d", min(strings.Index(format.Attr("format"), "1")+1, widest), value)
	default:
		return numeral.Format(name, value)
	}
}
