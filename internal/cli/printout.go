package cli

import (
	"bufio"
	"fmt"
	"strings"

	"winnow/internal/display"
)

// printout is a report for people: paragraphs and tables, with an empty line between them.
type printout struct {
	out   *bufio.Writer // which keeps the first error for flush
	begun bool
}

func (inv *invocation) newPrintout() *printout { return &printout{out: bufio.NewWriter(inv.stdout)} }

func (p *printout) separate() {
	if p.begun {
		fmt.Fprintln(p.out)
	}
	p.begun = true
}

func (p *printout) paragraph(lines ...string) {
	if len(lines) > 0 {
		p.separate()
	}
	for _, line := range lines {
		fmt.Fprintln(p.out, display.Line(line))
	}
}

func (p *printout) table(t *display.Table) {
	p.separate()
	_ = t.Write(p.out)
}

func (p *printout) flush() error { return p.out.Flush() }

// figuresTable has a column of labels, and then figures.
func figuresTable(header ...string) *display.Table {
	table := &display.Table{Header: header, Right: map[int]bool{}}
	for i := 1; i < len(header); i++ {
		table.Right[i] = true
	}
	return table
}

// quotation indents text from a model or a document, so that it cannot be mistaken for Winnow's own.
func (p *printout) quotation(heading, text string) {
	p.paragraph(heading)
	for line := range strings.SplitSeq(display.Block(text), "\n") {
		fmt.Fprintln(p.out, strings.TrimRight("  "+line, " "))
	}
}
