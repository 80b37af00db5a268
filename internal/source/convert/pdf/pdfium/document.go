// Package pdfium finds what is drawn on the pages of a PDF, and draws them. It runs PDFium, the
// PDF engine of Chrome, as WebAssembly: with no access to files, and a new instance for each document.
package pdfium

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"strings"
	"time"

	"winnow/internal/source/convert/limit"
	"winnow/internal/source/convert/pdf/drawn"
)

// pageTime is how long one page may take to be read, or to be drawn. An ordinary
// page needs a thousandth of it, so a busy processor does not make a file unreadable.
const pageTime = 30 * time.Second

// From fpdfview.h and fpdf_formfill.h.
const (
	errorPassword = 4
	errorSecurity = 5
	formFullXFA   = 2
)

// A Document is an open PDF. It is not safe for concurrent use.
type Document struct {
	*module
	data, size      int // the file, in PDFium's memory
	pages, formType int
	// Reading a page merges its annotations into it, so pages are drawn from a second handle.
	read, shown *handle
	merged      map[int]annotations
	// hasLayeredForms says that a form XObject may belong to a layer.
	hasLayeredForms bool
	fonts           map[int]*font
	// blankPage is where the specimens of fonts are tried out.
	blankPage int
	keys      map[string]int
	watchdog  *time.Timer
	pageTime  time.Duration
	kill      func()
}

// A handle is the file as PDFium has parsed it, and its interactive form once that is needed.
type handle struct{ document, form int }

// Read opens a PDF for use. It ends when ctx does, or when the file passes a limit on time or memory.
func Read(ctx context.Context, data []byte, use func(*Document) error) error {
	return readWithin(ctx, data, pageTime, use)
}

func readWithin(ctx context.Context, data []byte, pageTime time.Duration, use func(*Document) error) error {
	ctx, stop := context.WithTimeoutCause(ctx, limit.Time, fmt.Errorf("the PDF was not read within %s", limit.Time))
	defer stop()
	d, err := openWithin(ctx, data, pageTime)
	if err != nil {
		return err
	}
	defer d.Close()
	return d.Cause(use(d))
}

// Open opens a PDF until it is closed or ctx ends. Only the time for each page is limited.
func Open(ctx context.Context, data []byte) (*Document, error) {
	return openWithin(ctx, data, pageTime)
}

func openWithin(ctx context.Context, data []byte, pageTime time.Duration) (*Document, error) {
	instance, err := shared.newInstance(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	d := &Document{
		module: newModule(ctx, instance), merged: map[int]annotations{}, pageTime: pageTime,
		fonts: map[int]*font{}, keys: map[string]int{},
		watchdog: time.AfterFunc(pageTime, func() { cancel(errors.New("a page of the PDF was not read within the time limit")) }),
		// Closing the instance would run code in one that may be broken, only to free memory that goes anyway.
		kill: func() { cancel(nil); _ = instance.Kill() },
	}
	opened := false
	defer func() { // also after a panic
		if d.watchdog.Stop(); !opened {
			d.Close()
		}
	}()
	if err := d.Cause(d.open(data)); err != nil {
		return nil, err
	}
	opened = true
	return d, nil
}

// Close frees the document's memory.
func (d *Document) Close() { d.kill() }

// Cause returns why the document was interrupted in place of the error that followed from it, and any other error as it is.
func (d *Document) Cause(err error) error {
	if err != nil && d.ctx.Err() != nil {
		return context.Cause(d.ctx)
	}
	return err
}

func (d *Document) open(data []byte) error {
	d.data, d.size, d.hasLayeredForms = d.put(data), len(data), namesLayer(data)
	d.read = d.parse()
	if d.read.document == 0 {
		if code := d.call("FPDF_GetLastError"); code == errorPassword || code == errorSecurity {
			return errors.New("the PDF is encrypted: save a copy that needs no password")
		}
		return errors.New("the file is a damaged PDF, or no PDF at all")
	}
	d.pages, d.formType = d.call("FPDF_GetPageCount", d.read.document), d.call("FPDF_GetFormType", d.read.document)
	return d.damage(0)
}

func (d *Document) parse() *handle {
	return &handle{document: d.call("FPDF_LoadMemDocument", d.data, d.size, 0)}
}

// PageCount is at most about a million.
func (d *Document) PageCount() int { return d.pages }

// PageSizes returns the size of each page as it is displayed, in points. It loads no page's content.
func (d *Document) PageSizes() ([]image.Point, error) {
	d.watchdog.Reset(d.pageTime)
	defer d.watchdog.Stop()
	sizes := make([]image.Point, d.pages)
	for i := range sizes {
		if d.is("FPDF_GetPageSizeByIndexF", d.read.document, i, d.out) {
			sizes[i] = image.Pt(int(math.Round(float64(d.outFloat(0)))), int(math.Round(float64(d.outFloat(1)))))
		}
	}
	return sizes, d.damage(0)
}

// Page lists what is drawn on a page. The first has the index 0.
func (d *Document) Page(index int) (drawn.Page, error) {
	d.watchdog.Reset(d.pageTime)
	defer d.watchdog.Stop()
	page := d.load(d.read, index)
	annotations, seen := d.merged[index]
	if !seen {
		annotations = page.annotations()
	}
	if !seen && annotations.isMerged {
		d.merged[index] = annotations
		page.close()
		page = d.load(d.read, index)
	}
	content := page.content(annotations)
	page.close()
	return content, d.damage(index)
}

// IsDynamicXFA reports whether the pages are only a placeholder for viewers that cannot lay out an XFA form.
func (d *Document) IsDynamicXFA() bool { return d.formType == formFullXFA }

// key returns the name of a dictionary's entry as a C string.
func (d *Document) key(name string) int {
	if d.keys[name] == 0 {
		d.keys[name] = d.put([]byte(name))
	}
	return d.keys[name]
}

// damage returns the module's failure, if any, as that of a page.
func (d *Document) damage(index int) error {
	if d.err == nil {
		return nil
	}
	cause, _, _ := strings.Cut(d.err.Error(), "\n") // a stack trace may follow
	return fmt.Errorf("page %d of the PDF is damaged, or needs more than %s of memory (%s)", index+1, limit.Size(maxMemory), cause)
}
