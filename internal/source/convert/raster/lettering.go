package raster

import (
	"cmp"
	"image"
	"slices"
)

// Lettering is what the outlines of the shapes in a picture say about its print. No letter is recognised.
type Lettering struct {
	// Small counts the shapes of the size of body text, and Large those of a headline or an emblem.
	Small, Large int
	// HasDigits says that it seems to have a number, and HasAmount one with a point or a comma in it.
	HasDigits, HasAmount bool
}

// LetteringOf decodes a picture in which large shapes are so many pixels high.
// One that is huge or cannot be decoded counts as having an amount, so that it is not left out.
func LetteringOf(data []byte, large int) (found Lettering) {
	const smallest = 5 // pixels
	picture := decodeSmall(data)
	if picture == nil {
		return Lettering{HasAmount: true}
	}
	// Print may be dark or light on any ground, so it is looked for on both sides of several greys.
	for _, grey := range []int{70, 110, 150, 190} {
		for _, shapes := range shapesOf(picture, grey) {
			small, big := 0, 0
			for _, s := range shapes {
				if s.Dy() >= large {
					big++
				} else if s.Dy() >= smallest {
					small += max(1, min(s.Dx()/s.Dy(), smallest)) // small letters run together
				}
			}
			found.Small, found.Large = max(found.Small, small), max(found.Large, big)
			for i, s := range shapes {
				if s.Dy() > smallest {
					found.noteNumber(s, shapes[i+1:])
				}
			}
		}
	}
	return found
}

// noteNumber follows a line from its first shape. Digits are all of one height, narrower than most capitals, and wider than an l.
func (l *Lettering) noteNumber(first image.Rectangle, rest []image.Rectangle) {
	const (
		fewestDigits, decimals = 3, 2
		mostNeighbours         = 200
	)
	height, slack := first.Dy(), first.Dy()/10
	isDigit := func(s image.Rectangle) bool {
		return max(s.Min.Y-first.Min.Y, first.Min.Y-s.Min.Y, s.Max.Y-first.Max.Y, first.Max.Y-s.Max.Y) <= slack && 8*s.Dx() <= 7*height
	}
	isPoint := func(s image.Rectangle) bool {
		return 3*(s.Min.Y-first.Min.Y) >= 2*height && s.Min.Y < first.Max.Y && 2*max(s.Dx(), s.Dy()) <= height+1
	}
	if !isDigit(first) {
		return
	}
	right, digits, beforePoint, widest := first.Max.X, 1, 0, first.Dx()
	for _, s := range rest[:min(len(rest), mostNeighbours)] {
		if s.Min.Y >= first.Max.Y || s.Max.Y <= first.Min.Y || s.Max.X <= right { // on another line, or inside a digit
			continue
		}
		if 3*(s.Min.X-right) > 2*height || !isDigit(s) && !isPoint(s) {
			break
		}
		if right = s.Max.X; isPoint(s) {
			beforePoint = digits
			continue
		}
		digits, widest = digits+1, max(widest, s.Dx())
		l.HasAmount = l.HasAmount || beforePoint > 0 && digits-beforePoint >= decimals
		l.HasDigits = l.HasDigits || l.HasAmount || digits >= fewestDigits && 5*widest <= 4*height && 2*widest > height
	}
}

// shapesOf returns the bounds of the areas that are darker than a grey, and of those that are
// lighter, from the left.
func shapesOf(picture *image.RGBA, grey int) (shapes [2][]image.Rectangle) {
	const taken = 2
	whole := image.Rectangle{Max: picture.Rect.Size()}
	sides := make([]byte, whole.Dx()*whole.Dy())
	for i := range sides {
		if luma(picture.Pix[i/whole.Dx()*picture.Stride+i%whole.Dx()*4:]) > grey {
			sides[i] = 1
		}
	}
	var waiting []image.Point
	for i, side := range sides {
		if side == taken {
			continue
		}
		bounds, area := image.Rectangle{}, 0
		waiting, sides[i] = append(waiting, image.Pt(i%whole.Dx(), i/whole.Dx())), taken
		for len(waiting) > 0 {
			p := waiting[len(waiting)-1]
			waiting, bounds = waiting[:len(waiting)-1], bounds.Union(image.Rect(p.X, p.Y, p.X+1, p.Y+1))
			area++
			for _, step := range neighbours {
				if next := p.Add(step); next.In(whole) && sides[next.Y*whole.Dx()+next.X] == side {
					waiting, sides[next.Y*whole.Dx()+next.X] = append(waiting, next), taken
				}
			}
		}
		if isFigure(bounds, area, whole) {
			shapes[side] = append(shapes[side], bounds)
		}
	}
	for _, found := range shapes {
		slices.SortStableFunc(found, func(a, b image.Rectangle) int { return cmp.Compare(a.Min.X, b.Min.X) })
	}
	return shapes
}

var neighbours = []image.Point{{-1, -1}, {0, -1}, {1, -1}, {-1, 0}, {1, 0}, {-1, 1}, {0, 1}, {1, 1}}

// isFigure is false for a ground, a panel and the lines of a table.
func isFigure(bounds image.Rectangle, area int, whole image.Rectangle) bool {
	const tallestWord = 16 // pixels; larger letters do not run together
	if bounds.Dy() < tallestWord {
		return 2*bounds.Dx() < whole.Dx()
	}
	isCutOff := bounds.Min.Y == 0 || bounds.Max.Y == whole.Max.Y
	isLine := 4*bounds.Dx() < bounds.Dy() || 8*area < bounds.Dx()*bounds.Dy()
	return bounds.Dx() < 2*bounds.Dy() && bounds != whole && (!isCutOff || !isLine)
}
