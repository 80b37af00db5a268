package layout

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const tallestSign = 18 // points

var (
	amountStart = regexp.MustCompile(`^\d{1,3}(,\d\d\d?|\.\d\d\d)*([.,]\d\d|,\d\d\d)([^.\d]|$)|^\d+[.,]\d\d([^.\d]|$)`)
	// contact matches what stands beside an icon of a telephone, an envelope, a globe or a house.
	contact = regexp.MustCompile(`\d|@|\w\.[a-z]{2}`)
)

// signs returns the tiny images that stand in a line for a character, such as a currency sign or a tick.
// A bullet or an icon leads some words, and says nothing of its own.
func (s survey) signs() (signs []rect) {
	const smallest, most = 4, 512 // points, and images that are looked at
	var leaders []rect
	kinds := map[uint32]bool{}
	for _, image := range s.page.Images[:min(len(s.page.Images), most)] {
		r := s.upright(image.Rect)
		if min(width(r), height(r)) < smallest || height(r) > tallestSign || width(r) > 2*tallestSign ||
			isPlainColour(image) || s.within(r) > 0 || s.isIntroduced(r) && s.isContent(r) {
			continue
		}
		const touching, spaced, near = 0.15, 0.6, 2 // ems
		switch n := s.neighboursOf(r); {
		case n.after < near && amountStart.MatchString(n.next), n.after < touching && isDigit(n.next):
			signs = append(signs, r)
		case !centre(r).in(s.body()):
		case n.after < near && contact.MatchString(n.next) && n.before > spaced:
		case n.before < spaced, n.before < endless && n.after >= near:
			signs = append(signs, r)
		case n.after < endless:
			leaders, kinds[image.Checksum] = append(leaders, r), true
		}
	}
	if len(kinds) > 1 { // they are boxes with and without a tick
		return append(signs, leaders...)
	}
	return signs
}

// neighbours are the text on the line of a picture.
type neighbours struct {
	// before and after are the gaps on each side in ems, or endless.
	before, after float32
	// next is the start of the text after it, without spaces.
	next string
}

func (t *typeArea) neighboursOf(r rect) neighbours {
	const longest = 30 // characters
	n := neighbours{before: endless, after: endless}
	var following []middle
	for _, at := range t.level(grown(r, 1)) {
		if at.x < r.Left {
			n.before = min(n.before, (r.Left-at.x-at.Advance/2)/at.Size)
		} else {
			n.after, following = min(n.after, (at.x-at.Advance/2-r.Right)/at.Size), append(following, at)
		}
	}
	slices.SortFunc(following, func(a, b middle) int { return cmp.Compare(a.x, b.x) })
	var next strings.Builder
	for i, at := range following[:min(len(following), longest)] {
		if i > 0 && at.x-following[i-1].x > clearGap*at.Size {
			break
		}
		next.WriteString(at.Text)
	}
	n.next = next.String()
	return n
}
