package ooxml

// Extension tells from its parts what a zip archive is: ".docx", ".xlsx", ".pptx", or else ".zip".
func Extension(data []byte) string {
	if archive, err := Open(data, ".zip"); err == nil {
		for _, kind := range [][2]string{{"word/document*.xml", ".docx"}, {"xl/workbook.xml", ".xlsx"}, {"ppt/presentation.xml", ".pptx"}} {
			if len(PartsNamed(archive, kind[0])) > 0 {
				return kind[1]
			}
		}
	}
	return ".zip"
}
