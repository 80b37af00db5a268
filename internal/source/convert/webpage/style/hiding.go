package style

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

var (
	emptyClip = regexp.MustCompile(`^rect\(([01](px)?[ ,]*){4}\)$`)
	zeroScale = regexp.MustCompile(`scale[xy]?\(0\)`)
)

// hides reports whether an element is put out of sight with all that is in it. It is no matter
// that Outlook hides text with mso-hide: other programs show it, in place of what only Outlook does.
func (v values) hides(display Display, hasScripts bool) bool {
	const farAway = -900 // pixels
	isBox := display != Inline && display < Table
	opacity, err := strconv.ParseFloat(strings.TrimSuffix(v["opacity"], "%"), 64)
	fadesIn := v.isSet("animation") || hasScripts && v.isSet("transition") && !v.isOutOfFlow()
	return !fadesIn && (err == nil && opacity == 0 || isBox && zeroScale.MatchString(v["transform"])) ||
		isBox && (v.isCollapsed() || v.pixels("text-indent") < farAway) ||
		(v.isOutOfFlow() || v.is("position", "relative")) && min(v.pixels("left"), v.pixels("top")) < farAway ||
		v.isOutOfFlow() && emptyClip.MatchString(v["clip"]) ||
		v.is("clip-path", "inset(50%)", "inset(100%)") || isBox && v.is("content-visibility", "hidden")
}

// isCollapsed reports whether a box has no room for its content, and cuts it off.
func (v values) isCollapsed() bool {
	isNil := func(property string) bool {
		length, isLength := pixels(v[property], normalSize)
		return isLength && length <= 1
	}
	hasOtherHeight := v.isSet("min-height") || v.isSet("padding-top") || v.isSet("padding-bottom")
	return v.is("overflow", "hidden", "clip") &&
		(isNil("width") || isNil("max-width") || !hasOtherHeight && (isNil("height") || isNil("max-height")))
}

// paintAttributes are those of an element that [Style.paint] reads.
type paintAttributes struct {
	style, color, background, bgcolor string
	hasClass                          bool
}

func paintAttributesOf(n *html.Node) (found paintAttributes) {
	for _, a := range n.Attr {
		switch a.Key {
		case "style":
			found.style = a.Val
		case "color":
			found.color = a.Val
		case "background":
			found.background = a.Val
		case "bgcolor":
			found.bgcolor = a.Val
		case "class":
			found.hasClass = a.Val != ""
		}
	}
	return found
}

// paint notes the colours that an element's own attributes give, by which e-mails hide text.
// Those from a sheet stay unknown, since a rule that was not understood could set the ground.
func (s *Style) paint(inline []declaration, attributes paintAttributes) {
	own := winners(nil, "", inline)
	if ink := cmp.Or(own["color"], attributes.color); ink != "" {
		s.ink = colour(ink)
	}
	if ground := cmp.Or(attributes.background, own["background"], attributes.bgcolor); ground != "" {
		s.ground = colour(ground)
	} else if attributes.hasClass { // a sheet that is not in the file may colour it
		s.ink, s.ground = "", ""
	}
}

// colour spells a colour as #rrggbb, or returns "".
func colour(value string) string {
	switch value = strings.ToLower(value); {
	case value == "white", value == "rgb(255,255,255)":
		return "#ffffff"
	case len(value) == len("#rgb") && value[0] == '#':
		return string([]byte{'#', value[1], value[1], value[2], value[2], value[3], value[3]})
	case len(value) == len("#rrggbb") && value[0] == '#':
		return value
	}
	return ""
}
