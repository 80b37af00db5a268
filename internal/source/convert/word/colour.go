package word

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"winnow/internal/source/convert/ooxml"
)

// A colour is six hexadecimal digits. Text on an unknown colour counts as visible.
type colour string

const (
	unknown colour = ""
	white   colour = "FFFFFF"
	black   colour = "000000"
)

// resembles reports whether nobody could tell two colours apart.
func (c colour) resembles(other colour) bool {
	const tolerance = 4 // of 255
	a, errA := strconv.ParseUint(string(c), 16, 24)
	b, errB := strconv.ParseUint(string(other), 16, 24)
	for shift := 0; shift < 24; shift += 8 {
		if x, y := uint8(a>>shift), uint8(b>>shift); max(x, y)-min(x, y) > tolerance {
			return false
		}
	}
	return errA == nil && errB == nil
}

// under returns the colour that is seen once a shd element is laid over this one.
func (c colour) under(shading *ooxml.Node) colour {
	switch pattern, fill := shading.Val(), shading.Attr("fill"); {
	case pattern == "nil":
		return c
	case pattern != "" && pattern != "clear":
		return unknown
	case fill != "" && fill != "auto":
		return colour(fill)
	case shading.Attr("themeFill") != "":
		return unknown
	}
	return c
}

// pageColour is unknown if a background, a picture or a shape could lie behind the text.
func (d *document) pageColour() colour {
	root := d.main.Root()
	if background := root.Child("background"); background != nil && (colour(background.Attr("color")) != white || len(background.Children()) > 0) {
		return unknown
	}
	for n := range root.All("anchor", "pict", "framePr") {
		if n.Is("behindDoc") || n.Name() == "framePr" || slices.ContainsFunc(n.Children(), isBehindText) {
			return unknown
		}
	}
	for _, id := range slices.Concat(d.main.IDs("header"), d.main.IDs("footer")) {
		// All that floats in a margin is behind the body. A damaged part is reported if it is in use.
		if part, _ := d.main.Part(id); part.Root().Find("anchor", "pict") != nil {
			return unknown
		}
	}
	return white
}

func isBehindText(shape *ooxml.Node) bool { return strings.HasPrefix(css(shape, "z-index"), "-") }

// isLegible reports whether a run's letters can be made out on a colour.
func (f runFormat) isLegible(ground colour) bool {
	const smallest = 2 // half-points
	if size := halfPoints(f.direct.Child("sz"), 0); size > 0 && max(size, halfPoints(f.direct.Child("szCs"), 0)) <= smallest {
		return false
	}
	ink := colour(f.get("color").Val())
	switch f.get("highlight").Val() {
	case "", "none":
		ground = ground.under(f.get("shd"))
	case "black": // the automatic colour turns white on dark shading, but not on this
		ground, ink = black, cmp.Or(colour(strings.TrimPrefix(string(ink), "auto")), black)
	default:
		return true
	}
	return !ink.resembles(ground) || slices.ContainsFunc(textEffects, func(name string) bool { return f.get(name).On() })
}

// textEffects make letters visible whatever their colour.
var textEffects = []string{"outline", "shadow", "emboss", "imprint", "textOutline", "textFill", "glow"}
