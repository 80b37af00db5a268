package draft

import (
	"bytes"
	"image"
	"regexp"

	"winnow/internal/source/convert/raster"
)

// Sizes as displayed, in points.
const (
	ruleThickness = 6
	headline      = 16 // the height of its capitals
	tickSide      = 28
	iconSide      = 48
	bannerHeight  = 160 // logos and signature banners are no taller
	bannerShape   = 3   // times as wide as high
	pageWidth     = 500 // a wider picture is shrunk to fit
)

var (
	logoName       = regexp.MustCompile(`(?i)logo(s|type)?([^a-z]|$)`)
	decorationName = regexp.MustCompile(logoName.String() + `|(^|[^a-z])(icon|banner|spacer|divider|separator|avatar|bullet)s?([^a-z]|$)`)
	tickName       = regexp.MustCompile(`(?i)(^|[^a-z])((un)?(tick|check)(ed|mark|box)?|cross|yes)([^a-z]|$)`)
)

// A sight is a picture in its place.
type sight struct {
	Embedded
	flow          *Flow
	pixels        image.Point
	width, height float64
	// isIntroduced says that the text before it, or its name, promises something to read.
	isIntroduced bool
}

// A look is what a picture's pixels say.
type look struct {
	kind      raster.Look
	lettering func() raster.Lettering
}

func (f *Flow) sightOf(e Embedded) sight {
	const longestLetterhead = 300 // bytes
	const mostSearches = 5000     // for a sign-off; each takes a while
	d := f.draft
	d.sights++
	s := sight{Embedded: e, flow: f, pixels: raster.Size(e.Data), isIntroduced: d.introduces() || pointer.MatchString(e.Name)}
	s.width, s.height = e.displayed(s.pixels)
	inFirstRow := f.InRow() && d.Len() < longestLetterhead && !bytes.Contains(d.text.Bytes(), []byte("\n"))
	s.InSignature = e.InSignature || d.sights < mostSearches && d.IsSignedOff()
	s.Aside = e.Aside || s.InSignature || !f.started || inFirstRow
	return s
}

// isDecoration reports whether the picture is a logo, an icon, a rule or a banner. In doubt it is not.
func (s sight) isDecoration() bool {
	isSized := s.Width > 0 || s.Height > 0 // an attached logo has more pixels than it is ever displayed with
	switch {
	case s.InMargin, s.width > 0 && min(s.width, s.height) < ruleThickness:
		return true
	case s.width > 0 && max(s.width, s.height) <= iconSide:
		return !s.isTick()
	case !s.isIntroduced && s.isNamed(decorationName):
		return s.height <= bannerHeight || !isSized
	case s.height > bannerHeight && (isSized || s.width < bannerShape*s.height):
		return false
	case s.pixels.X == 0:
		return s.Missing != "" && !s.isIntroduced && (s.InSignature || s.width > 0 && s.width <= 2*iconSide)
	}
	hasShapeOfLogo := s.width >= 2*s.height || s.height <= 2*iconSide || s.InSignature
	return s.look().kind == raster.Blank || s.Aside && hasShapeOfLogo && !s.isIntroduced && s.looksLikeLogo()
}

func (s sight) look() look { return s.flow.draft.lookOf(s.Data, s.height) }

func (s sight) isNamed(name *regexp.Regexp) bool {
	const longest = 60 // a longer description may only mention it
	return len(s.Name) <= longest && name.MatchString(s.Name)
}

// isTick reports whether a picture of an icon's size may be an answer: a tick, a box or a coloured dot.
func (s sight) isTick() bool {
	const smallest = 6                                                         // pixels; less is a spacer
	mayShowStatus := s.flow.InRow() && s.Missing == "" && !s.isNamed(logoName) // even if it is called an icon
	switch {
	case s.isNamed(tickName):
		return true
	case s.InSignature, s.isNamed(decorationName) && !mayShowStatus, s.pixels.X > 0 && min(s.pixels.X, s.pixels.Y) < smallest:
		return false
	case s.isIntroduced:
		return true
	case max(s.width, s.height) > tickSide:
		return mayShowStatus && !s.Aside || s.FillsCell
	case s.Missing != "" && s.Data == nil:
		return s.FillsCell
	}
	return s.flow.InRow() || s.flow.started && s.look().kind != raster.Blank
}

// looksLikeLogo tells a logo or a banner from a piece of a screen, which has a number, or small print and little else.
func (s sight) looksLikeLogo() bool {
	const name, longName, tagline = 8, 14, 40 // letters
	const thinStrip, thickStrip = 40, 80      // points
	switch seen := s.look().lettering(); {
	case seen.HasAmount:
		return false
	case s.InSignature && seen.Large > 0 && s.height > thickStrip: // a banner may have a date or a telephone number
		return true
	case seen.HasDigits, s.height <= thinStrip && seen.Small > longName:
		return false
	case seen.Large > 0:
		return seen.Small <= tagline && (seen.Large <= longName || s.height > thickStrip)
	default:
		return s.look().kind == raster.Artwork && (seen.Small <= name || s.height > thinStrip)
	}
}

// mayBeScan reports whether the picture is large enough to be a document of its own.
func (s sight) mayBeScan() bool {
	const fewestPixels = 640 * 480
	return !s.InSignature && s.pixels.X*s.pixels.Y >= fewestPixels && s.height > bannerHeight && 2*s.height > s.width
}
