// Package drawn lists what is drawn on a page of a PDF. Package pdfium fills it in, and package layout reads it.
//
// Lengths are in points on the page as a viewer displays it: after its crop box and
// its rotation, with x to the right and y downwards from the top left corner.
package drawn

import "image/color"

// A Page is one page. What lies outside it, is clipped away or is in a hidden layer is left out.
type Page struct {
	Width, Height float32
	// Glyphs are in drawing order. They include the text of filled form fields, typed text boxes and stamps.
	Glyphs []Glyph
	Shapes []Shape
	Images []Image
	// Fields are the form fields and annotations whose content is not among Glyphs.
	Fields []Field
}

// A Rect is a rectangle whose sides are parallel to the page's.
type Rect struct{ Left, Top, Right, Bottom float32 }

// Union encloses two rectangles.
func Union(a, b Rect) Rect {
	return Rect{min(a.Left, b.Left), min(a.Top, b.Top), max(a.Right, b.Right), max(a.Bottom, b.Bottom)}
}

// Intersection is inside out if the rectangles do not meet.
func Intersection(a, b Rect) Rect {
	return Rect{max(a.Left, b.Left), max(a.Top, b.Top), min(a.Right, b.Right), min(a.Bottom, b.Bottom)}
}

// A Glyph is one drawn character, or one ligature.
type Glyph struct {
	// Text is in logical order, and is U+FFFD if the font does not say what the glyph is.
	// A space is listed only if the file draws one. A bracket is the one that is seen, even in right-to-left text.
	Text string
	// X and Y are its origin on the baseline, and Advance is its width along the baseline.
	X, Y, Advance float32
	// Size is the font's size as displayed.
	Size float32
	// Angle is the direction of the baseline, in degrees clockwise from 0 up to 360.
	Angle float32
	// Vertical says that it stands upright in East Asian vertical writing: Angle is the direction of its column.
	Vertical bool
	Color    color.NRGBA
	// Invisible says that it is not painted, as in the text that OCR lays over a scan.
	Invisible bool
	// Order is its place in the order of drawing, among the page's glyphs, shapes and images.
	Order int32
}

// A Shape is one connected piece of a painted path.
type Shape struct {
	Rect
	Kind ShapeKind
	// Fill and Stroke are transparent if that part is not painted.
	Fill, Stroke color.NRGBA
	// Segments is the number of its lines and curves.
	Segments int32
	Order    int32
}

// ShapeKind tells rules and boxes from drawings.
type ShapeKind uint8

// The kinds of shape.
const (
	// Line is one horizontal or vertical line.
	Line ShapeKind = iota
	Rectangle
	// Slanted has only straight lines, and is neither of the above.
	Slanted
	Curved
)

// An Image is a raster picture.
type Image struct {
	Rect
	PixelWidth, PixelHeight int32
	// Checksum is that of its data, and tells whether it is one that was drawn before. It is 0 if not known.
	Checksum uint32
	Order    int32
}

// A Field is a form field or an annotation.
type Field struct {
	Rect
	Kind FieldKind
	// Text is the value of a TextField.
	Text    string
	Checked bool
}

// FieldKind says what a Field shows.
type FieldKind uint8

// The kinds of field.
const (
	// TextField is a text field, a chosen option or a typed text box.
	TextField FieldKind = iota
	// CheckBox is a check box or a radio button.
	CheckBox
	// StrikeOut is one line of an annotation that strikes text.
	StrikeOut
	// Drawing is ink, a stamp or another annotation that only an image can show.
	Drawing
)
