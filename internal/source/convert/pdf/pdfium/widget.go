package pdfium

import (
	"strings"

	"winnow/internal/source/convert/pdf/drawn"
)

// The kinds of form field and their flags, from fpdf_formfill.h and fpdf_annot.h.
const (
	fieldCheckBox = 2
	fieldRadio    = 3
	fieldComboBox = 4
	fieldListBox  = 5
	fieldText     = 6

	flagPassword = 1 << 13
)

// widget reads a form field, once the form is loaded.
func (p *page) widget(a annotation) (fields []drawn.Field, merge bool) {
	form := p.file.form
	// PDFium replaces an appearance that is missing or marked as stale, but has no fonts for most scripts.
	isCurrent := a.appearance != "" && a.appearance == p.appearanceOf(a.handle)
	switch kind := p.call("FPDFAnnot_GetFormFieldType", form, a.handle); kind {
	case fieldCheckBox, fieldRadio:
		return []drawn.Field{{Rect: a.area, Kind: drawn.CheckBox, Checked: p.isChecked(a, kind)}}, false
	case fieldListBox: // its appearance has the other options too
		return textField(a, p.chosen(a)), false
	case fieldComboBox:
		return textField(a, p.chosen(a)), isCurrent
	case fieldText:
		if p.call("FPDFAnnot_GetFormFieldFlags", form, a.handle)&flagPassword != 0 {
			return nil, false
		}
		return textField(a, p.valueOf(a)), isCurrent
	default: // a button or a signature
		return nil, a.appearance != ""
	}
}

func (p *page) valueOf(a annotation) string {
	return p.text("FPDFAnnot_GetFormFieldValue", p.file.form, a.handle)
}

// isChecked goes by the state that is shown, and by the value where a program has set only that.
func (p *page) isChecked(a annotation, kind int) bool {
	if a.state != "" {
		return a.state != "Off" && (kind == fieldCheckBox || a.appearance != "" || p.is("FPDFAnnot_IsChecked", p.file.form, a.handle))
	}
	value := p.text("FPDFAnnot_GetStringValue", a.handle, p.key("V"))
	return a.appearance != "" && p.is("FPDFAnnot_IsChecked", p.file.form, a.handle) || kind == fieldCheckBox && value != "" && value != "Off"
}

// chosen returns the labels of the chosen options, or else what was typed.
func (p *page) chosen(a annotation) string {
	var labels []string
	for i := range p.call("FPDFAnnot_GetOptionCount", p.file.form, a.handle) {
		if p.is("FPDFAnnot_IsOptionSelected", p.file.form, a.handle, i) {
			labels = append(labels, p.text("FPDFAnnot_GetOptionLabel", p.file.form, a.handle, i))
		}
	}
	if labels == nil {
		return p.valueOf(a)
	}
	return strings.Join(labels, ", ")
}
