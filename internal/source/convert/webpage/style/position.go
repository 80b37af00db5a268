package style

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// A position is a pseudo-class such as :nth-child(2n+1). The library counts
// an element's siblings for each match, which takes minutes in a long table.
type position struct {
	step, offset    int
	ofType, fromEnd bool
}

var (
	positionClass = regexp.MustCompile(`(?i):nth-(last-)?(child|of-type)\(\s*(?:(odd|even)|([+-]?)(\d{0,9})n\s*([+-]\s*\d{1,9})?)\s*\)`)
	oddOrEven     = map[string]position{"odd": {step: 2, offset: 1}, "even": {step: 2}}
)

// cutPositions takes the positions out of a compound selector, except those inside another pseudo-class.
// It leaves a pseudo-class that always matches in the place of each, so that the specificity stays.
func cutPositions(compound string) (rest string, positions []position) {
	start := 0
	for _, at := range positionClass.FindAllStringIndex(compound, -1) {
		if strings.Count(compound[:at[0]], "(") != strings.Count(compound[:at[0]], ")") {
			continue
		}
		match := positionClass.FindStringSubmatch(strings.ToLower(compound[at[0]:at[1]]))
		p, isNamed := oddOrEven[match[3]]
		if !isNamed {
			p.step, _ = strconv.Atoi(match[4] + cmp.Or(match[5], "1"))
			p.offset, _ = strconv.Atoi(strings.ReplaceAll(match[6], " ", ""))
		}
		p.fromEnd, p.ofType = match[1] != "", match[2] == "of-type"
		rest, start, positions = rest+compound[start:at[0]]+":not(:hover)", at[1], append(positions, p)
	}
	return rest + compound[start:], positions
}

// A rank says which of how many an element is, from 1.
type rank struct{ index, count int32 }

// A place is an element's rank among all its siblings, and among those of its tag.
type place struct{ ofAll, ofType rank }

func (p position) matches(at place) bool {
	r := at.ofAll
	if p.ofType {
		r = at.ofType
	}
	if p.fromEnd {
		r.index = r.count + 1 - r.index
	}
	distance := int(r.index) - p.offset
	return distance == 0 || p.step != 0 && distance%p.step == 0 && distance/p.step > 0
}

// placeOf counts the children of each element once.
func (c *Cascade) placeOf(n *html.Node) place {
	if _, isKnown := c.places[n]; isKnown || n.Type != html.ElementNode {
		return c.places[n]
	}
	var all int32
	byTag := map[string]int32{}
	for sibling := range n.Parent.ChildNodes() {
		if sibling.Type == html.ElementNode {
			all++
			byTag[sibling.Data]++
			c.places[sibling] = place{rank{index: all}, rank{index: byTag[sibling.Data]}}
		}
	}
	for sibling := range n.Parent.ChildNodes() {
		if at, isElement := c.places[sibling]; isElement {
			at.ofAll.count, at.ofType.count = all, byTag[sibling.Data]
			c.places[sibling] = at
		}
	}
	return c.places[n]
}
