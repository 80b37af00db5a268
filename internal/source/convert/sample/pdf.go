package sample

import (
	"fmt"
	"strings"
)

// Scan is the content of a page that one picture fills.
const Scan = "q 600 0 0 800 0 0 cm BI /W 2 /H 1 /BPC 8 /CS /G /F /AHx ID 00FF> EI Q\n"

// Text is the content of a page with some lines of ASCII.
func Text(lines ...string) string {
	return "BT /F 10 Tf 14 TL 20 760 Td (" + strings.Join(lines, ") Tj T* (") + ") Tj ET\n"
}

// PDF has a page for each content.
func PDF(contents ...string) string { return PDFExtras{}.PDF(contents...) }

// PDFExtras are more entries for a PDF's dictionaries, and more objects, which are numbered from 3.
type PDFExtras struct {
	Catalog, Page, Trailer string
	Objects                []string
}

// PDF has a page for each content, and the extras.
func (e PDFExtras) PDF(contents ...string) string {
	objects := append([]string{"<</Type/Catalog/Pages 2 0 R" + e.Catalog + ">>", ""}, e.Objects...)
	var kids strings.Builder
	for _, content := range contents {
		fmt.Fprintf(&kids, "%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents %d 0 R"+
				"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>%s>>", len(objects)+2, e.Page),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(contents), &kids)

	var file, table strings.Builder
	file.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&table, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	fmt.Fprintf(&file, "xref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[1]d/Root 1 0 R%[3]s>>\nstartxref\n%d\n%%%%EOF\n",
		len(objects)+1, &table, e.Trailer, file.Len())
	return file.String()
}
