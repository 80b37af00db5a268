package layout

import "image"

// A texture counts the tiles of a picture by what is in them.
type texture struct {
	all int
	// Paper is pale and even, apart from what is printed on it.
	paper, printed int
	// Marked tiles have more than dust, and lie inside the edges, where a scanner shows shadows and punched holes.
	marked int
	// Coloured tiles have ink or a ground of a strong colour.
	coloured int
}

// tileSide is in pixels, and is about two lines of print.
const tileSide = 24

// isPhotograph is false for the photograph of a receipt or a page.
func (t texture) isPhotograph() bool {
	const fewestPrinted = 24
	return 3*t.paper < 2*t.all && t.printed < fewestPrinted
}

func (t texture) isBlank() bool { return t.all > 0 && t.marked == 0 && 4*t.paper > 3*t.all }

// isSparse reports whether a sheet has no more than some lines of ink.
func (t texture) isSparse() bool { return t.coloured == 0 && 20*t.marked < t.all }

func (c *canvas) textureOf(r rect) (t texture) {
	const edge = 0.07 // of the page's shorter side
	part := c.crop(r)
	if part == nil {
		return t
	}
	inside := c.inPixels(grown(c.bounds, -edge*min(width(c.bounds), height(c.bounds))))
	for y := part.Rect.Min.Y; y < part.Rect.Max.Y; y += tileSide {
		for x := part.Rect.Min.X; x < part.Rect.Max.X; x += tileSide {
			tile := image.Rect(x, y, x+tileSide, y+tileSide).Intersect(part.Rect)
			t.add(part, tile, tile.Min.Add(tile.Size().Div(2)).In(inside))
		}
	}
	return t
}

func (t *texture) add(picture *image.RGBA, tile image.Rectangle, isInside bool) {
	const (
		darkestPaper, grain, faintestInk, saturation = 130, 10, 24, 130 // of 255
		dust, fewestStrokes                          = 5, 24            // pixels, and strokes in all rows
	)
	var levels [256]int
	strokes, coloured := 0, 0
	for y := tile.Min.Y; y < tile.Max.Y; y++ {
		last, wasEdge := 0, false
		for row := rowOf(picture, tile, y); len(row) > 0; row = row[4:] {
			level := lumaOf(row)
			levels[level]++
			isEdge := last-level > contrast
			if isEdge && !wasEdge {
				strokes++
			}
			if max(row[0], row[1], row[2])-min(row[0], row[1], row[2]) > saturation {
				coloured++
			}
			last, wasEdge = level, isEdge
		}
	}
	count := func(from, to int) (pixels int) {
		for _, n := range levels[max(from, 0):min(max(to, 0), len(levels))] {
			pixels += n
		}
		return pixels
	}
	pixels, ground := tile.Dx()*tile.Dy(), len(levels)-1
	for lighter := levels[ground]; 4*lighter < pixels; lighter += levels[ground] {
		ground--
	}
	isPaper := ground >= darkestPaper && 2*count(ground-grain, ground+grain) > pixels
	t.all++
	t.paper += oneIf(isPaper)
	t.printed += oneIf(isPaper && strokes >= fewestStrokes)
	t.marked += oneIf(isInside && (count(0, ground-faintestInk) > dust || ground < darkestPaper))
	t.coloured += oneIf(coloured > tileSide)
}

func oneIf(is bool) int {
	if is {
		return 1
	}
	return 0
}
