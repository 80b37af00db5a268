package pdfium

// Attachments returns the names of the first files that are embedded in the document.
func (d *Document) Attachments() (names []string) {
	const most = 100
	d.watchdog.Reset(d.pageTime)
	defer d.watchdog.Stop()
	for i := range min(d.call("FPDFDoc_GetAttachmentCount", d.read.document), most) {
		if file := d.call("FPDFDoc_GetAttachment", d.read.document, i); file != 0 {
			names = append(names, d.text("FPDFAttachment_GetName", file))
		}
	}
	return names
}
