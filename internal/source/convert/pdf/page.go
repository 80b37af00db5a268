package pdf

import (
	"cmp"
	"image"
	"strings"

	"winnow/internal/source/convert/raster"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/responses"
)

// scanSide is the longer side of a drawn page in pixels: 170 dpi for A4, and
// about the most that providers take without shrinking it.
const scanSide = 2000

// A pdfPage asks PDFium about one page.
type pdfPage struct {
	pdfium pdfium.Pdfium
	page   requests.Page
	form   enums.FPDF_FORMTYPE
}

func (p pdfPage) text() (string, error) {
	loaded, err := p.pdfium.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: p.page})
	if err != nil {
		return "", err
	}
	chars, err := p.pdfium.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil {
		return "", err
	}
	// A character may take two of the UTF-16 units that Count is in.
	text, err := p.pdfium.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: 2 * max(chars.Count, 0)})
	if err != nil {
		return "", err
	}
	_, err = p.pdfium.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage})
	return text.Text, err
}

// entries are what people have typed onto the page, which its text leaves out: text boxes and form fields.
func (p pdfPage) entries() ([]string, error) {
	annotations, err := p.pdfium.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: p.page})
	if err != nil {
		return nil, err
	}
	var entries []string
	for i := range annotations.Count {
		text, err := p.textBox(i)
		if err != nil {
			return nil, err
		}
		if text != "" {
			entries = append(entries, text)
		}
	}
	if annotations.Count == 0 || p.form == enums.FPDF_FORMTYPE_NONE {
		return entries, nil
	}
	form, err := p.pdfium.GetForm(&requests.GetForm{Page: p.page})
	if err != nil {
		return nil, err
	}
	for _, field := range form.Fields {
		if value := valueOf(field); value != "" {
			entries = append(entries, cmp.Or(field.ToolTip, field.Name)+": "+value)
		}
	}
	return entries, nil
}

func (p pdfPage) textBox(index int) (string, error) {
	found, err := p.pdfium.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: p.page, Index: index})
	if err != nil {
		return "", nil //nolint:nilerr // editors leave empty places in the list
	}
	kind, err := p.pdfium.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: found.Annotation})
	if err != nil || kind.Subtype != enums.FPDF_ANNOT_SUBTYPE_FREETEXT {
		return "", err
	}
	contents, err := p.pdfium.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: found.Annotation, Key: "Contents"})
	if err != nil {
		return "", err
	}
	return contents.Value, nil
}

func valueOf(field responses.FormField) string {
	switch {
	case field.Value != nil:
		return *field.Value
	case field.Type != enums.FPDF_FORMFIELD_TYPE_CHECKBOX:
		return strings.Join(field.Values, ", ")
	case *field.IsChecked:
		return "checked"
	default:
		return "not checked"
	}
}

func (p pdfPage) hasContent() (bool, error) {
	objects, err := p.pdfium.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: p.page})
	return err == nil && objects.Count > 0, err
}

// isMostlyPicture reports whether pictures cover more than half of the page.
func (p pdfPage) isMostlyPicture() (bool, error) {
	page, err := p.pdfium.GetPageSize(&requests.GetPageSize{Page: p.page})
	if err != nil {
		return false, err
	}
	objects, err := p.pdfium.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: p.page})
	if err != nil {
		return false, err
	}
	var covered float64
	for i := range objects.Count {
		area, err := p.pictureArea(i)
		if err != nil {
			return false, err
		}
		covered += area
	}
	return 2*covered > page.Width*page.Height, nil
}

func (p pdfPage) pictureArea(index int) (float64, error) {
	object, err := p.pdfium.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: p.page, Index: index})
	if err != nil {
		return 0, err
	}
	kind, err := p.pdfium.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
	if err != nil || kind.Type != enums.FPDF_PAGEOBJ_IMAGE {
		return 0, err
	}
	bounds, err := p.pdfium.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object.PageObject})
	if err != nil {
		return 0, err
	}
	return float64((bounds.Right - bounds.Left) * (bounds.Top - bounds.Bottom)), nil
}

func (p pdfPage) draw() (*image.RGBA, error) {
	drawn, err := p.pdfium.RenderPageInPixels(&requests.RenderPageInPixels{
		Page: p.page, Width: scanSide, Height: scanSide,
		RenderFlags: enums.FPDF_RENDER_FLAG_ANNOT, RenderForm: p.form != enums.FPDF_FORMTYPE_NONE,
	})
	if err != nil {
		return nil, err
	}
	defer drawn.Cleanup()
	// PDFium's colours are not multiplied by their alpha, whatever the type says.
	pixels := drawn.Result.RenderedImage.(*image.RGBA)
	return raster.OnWhite(&image.NRGBA{Pix: pixels.Pix, Stride: pixels.Stride, Rect: pixels.Rect}), nil
}
