package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"winnow/bench/internal/rig"
	"winnow/internal/content"
	"winnow/internal/source/convert"
	"winnow/internal/source/convert/pdf/pdfium"
	"winnow/internal/source/convert/sample"
)

// pdfSide is the longer side, in pixels, at which Winnow draws a page for a model.
const pdfSide = 2000

const pdfCaveats = `Poppler's times include starting a process for each file, which is most of the time of a short one.
Winnow's leave out compiling PDFium, which happens once, and its text is read with "pages: text".`

// A race is the time that Winnow and a tool of Poppler took over the same files, with the same cores.
type race struct {
	name            string
	files           int
	winnow, poppler time.Duration
	// target is the most that Winnow's time may be, as a multiple of Poppler's, or 0.
	target float64
}

// A pdfJob is done to a file by Winnow, in this process, and by a command of Poppler.
type pdfJob struct {
	winnow  func(ctx context.Context, data []byte) error
	command func(path string) []string
	target  float64
}

var (
	readText = pdfJob{
		winnow: func(ctx context.Context, data []byte) error {
			_, err := convert.Read(ctx, convert.PDF, data, convert.Options{MaxTextBytes: 64 << 20, Pages: content.TextPages})
			return err
		},
		command: func(path string) []string { return []string{"pdftotext", "-layout", path, "-"} },
		target:  2,
	}
	drawPages = pdfJob{
		winnow: func(ctx context.Context, data []byte) error {
			return pdfium.Read(ctx, data, func(d *pdfium.Document) (err error) {
				for i := 0; i < d.PageCount() && err == nil; i++ {
					_, err = d.Draw(i, pdfSide, 0)
				}
				return err
			})
		},
		command: func(path string) []string {
			return []string{"pdftoppm", "-cropbox", "-scale-to", fmt.Sprint(pdfSide), "-jpeg", "-jpegopt", "quality=85", path}
		},
	}
)

func (b *bench) measurePDFs(ctx context.Context) error {
	if path, _ := exec.LookPath("pdftotext"); path == "" {
		rig.Progressf("Skipping PDFs: install Poppler (poppler-utils), which Winnow is compared with.")
		return nil
	}
	short, long := filepath.Join(b.Dir, "short.pdf"), filepath.Join(b.Dir, "long.pdf")
	if err := errors.Join(os.WriteFile(short, statement(2), 0o600), os.WriteFile(long, statement(100), 0o600)); err != nil {
		return err
	}
	if err := readText.winnow(ctx, statement(1)); err != nil { // PDFium is compiled, or loaded from the cache
		return err
	}
	withText, all := b.realPDFs(ctx)
	return errors.Join(
		b.race(ctx, "Text of 2 pages", readText, short),
		b.race(ctx, "Text of 100 pages", readText, long),
		b.race(ctx, "Text of real files", readText, withText...),
		b.race(ctx, "Drawing 2 pages", drawPages, short),
		b.race(ctx, "Drawing real files", drawPages, all...),
	)
}

// statement returns a PDF whose pages each have twelve lines of prose and a ruled table of forty rows.
func statement(pages int) []byte {
	contents := make([]string, pages)
	for n := range contents {
		var page strings.Builder
		for line := range 12 {
			fmt.Fprintf(&page, "BT /F 10 Tf 40 %d Td (%s) Tj ET\n", 770-13*line, rig.Document(100*n+line, 105))
		}
		for row := range 40 {
			y, amount := 590-14*row, 7919*(40*n+row)%100_000
			fmt.Fprintf(&page, "40 %d m 560 %[1]d l S BT /F 9 Tf 40 %d Td (2026-03-%02d) Tj 70 0 Td (%s) Tj 300 0 Td (%d) Tj 80 0 Td (%d.%02d) Tj ET\n",
				y-4, y, 1+row%28, rig.Document(100*n+row, 40), 1+row%9, amount/100, amount%100)
		}
		contents[n] = page.String()
	}
	return []byte(sample.PDF(contents...))
}

// realPDFs returns those that can be read as text, and those that can be opened.
func (b *bench) realPDFs(ctx context.Context) (withText, all []string) {
	_ = filepath.WalkDir(b.pdfs+string(filepath.Separator), func(path string, _ fs.DirEntry, _ error) error { // what cannot be read is left out
		if convert.TypeOf(path) != convert.PDF {
			return nil
		}
		data, _ := os.ReadFile(path)
		if pdfium.Read(ctx, data, func(*pdfium.Document) error { return nil }) == nil {
			all = append(all, path)
		}
		if readText.winnow(ctx, data) == nil {
			withText = append(withText, path)
		}
		return nil
	})
	if all == nil {
		rig.Progressf("Skipping real PDFs: there are none in %s. Name a folder with -pdfs.", b.pdfs)
	}
	return withText, all
}

// race alternates the two, so that a change in the machine's load touches both.
func (b *bench) race(ctx context.Context, name string, job pdfJob, paths ...string) error {
	if len(paths) == 0 {
		return nil
	}
	cores := runtime.GOMAXPROCS(0)
	paths = slices.Repeat(paths, max(1, 8*cores/len(paths))) // so that no core is idle for long
	r := race{name: name, target: job.target}
	for ; r.files == 0 || r.winnow+r.poppler < b.peerTime/2; r.files += len(paths) {
		err := errors.Join(
			timeEach(&r.winnow, paths, cores, func(path string) error {
				data, err := os.ReadFile(path)
				if err != nil {
					return err
				}
				return job.winnow(ctx, data)
			}),
			timeEach(&r.poppler, paths, cores, func(path string) error {
				command := job.command(path)
				return exec.CommandContext(ctx, command[0], command[1:]...).Run()
			}))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	b.races = append(b.races, r)
	return nil
}

func timeEach(total *time.Duration, paths []string, cores int, do func(path string) error) error {
	var group errgroup.Group
	group.SetLimit(cores)
	began := time.Now()
	for _, path := range paths {
		group.Go(func() error { return do(path) })
	}
	err := group.Wait()
	*total += time.Since(began)
	return err
}
