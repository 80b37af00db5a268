package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/llm"
	"winnow/internal/source"
)

const (
	shownCharacters = 2000 // of each document, unless --verbose is given
	shownRejects    = 10
)

// A preview writes what a submission would send.
type preview struct {
	out   io.Writer
	show  int
	whole bool

	kinds   map[string]*kindCount
	total   kindCount
	repeats int64
	// estimated counts the objects that were not downloaded.
	estimated int64
	// unread counts the documents of which something would not be shown.
	unread  int64
	rejects []string
	// withExamples qualifies the tokens, once a document has had examples.
	withExamples string
}

type kindCount struct{ documents, rejects, images, tokens int64 }

func (inv *invocation) dryRun(task string, reader *source.Reader, show int) error {
	out := bufio.NewWriter(inv.stdout)
	p := preview{out: out, show: show, whole: inv.verbose, kinds: map[string]*kindCount{}}
	reader.Sample(max(show, app.PreviewSample))
	previews, warning := inv.project.Previews(inv.stop, task, reader.Documents())
	if warning != nil {
		inv.sayf("warning: the documents are shown without the task's prompt and settings: %v", warning)
	}

	quote, meter := inv.project.NewQuote(task), inv.newMeter("")
	_, err := interruptible(inv.stop, func() (none struct{}, _ error) {
		for doc, err := range previews {
			if err := cmp.Or(err, inv.stop.Err()); err != nil {
				return none, err
			}
			if doc.Repeat {
				p.repeats++
			} else {
				p.add(doc)
				quote.Add(doc)
			}
			meter.reading(p.total.documents)
		}
		return none, nil
	})
	inv.console.Show("")
	if err != nil {
		return err
	}
	if err := cmp.Or(p.summarize(), out.Flush()); err != nil {
		return err
	}
	inv.reportSkips(reader)
	if err := reader.Incomplete(); err != nil {
		inv.sayf("warning: %v", err)
	}
	inv.reportRepeats(p.repeats)
	if p.estimated > 0 {
		inv.sayf("The figures for %s are estimated from a random sample, so that those need not be downloaded.", display.Count(p.estimated, "object"))
	}
	if p.unread > 0 {
		inv.sayf("warning: for %s, the model would not be shown all that is in the file. The results would say what, in `unread`.", display.Count(p.unread, "document"))
	}
	inv.reportReaders(inv.project.Readers(task), p.total.tokens)
	inv.reportQuote(quote)
	inv.sayf("Nothing was sent. Tokens are estimates for the documents alone%s: each call adds the task's instructions and schema.", p.withExamples)
	return nil
}

func (p *preview) add(doc app.Preview) {
	one := kindCount{documents: 1, rejects: 1}
	if doc.PassedOver {
		p.estimated++
	}
	if doc.Rejection == "" {
		one = kindCount{documents: 1, images: int64(len(doc.Images)), tokens: doc.Tokens}
		if len(doc.Examples) > 0 {
			p.withExamples = ", with their examples from the file"
		}
		if doc.Unread != nil {
			p.unread++
		}
		if p.total.documents-p.total.rejects < int64(p.show) && !doc.PassedOver {
			p.print(doc)
		}
	} else if len(p.rejects) < max(p.show, shownRejects) && !doc.PassedOver {
		p.rejects = append(p.rejects, doc.Rejection)
	}
	if p.kinds[doc.Kind] == nil {
		p.kinds[doc.Kind] = &kindCount{}
	}
	p.kinds[doc.Kind].add(one)
	p.total.add(one)
}

func (c *kindCount) add(more kindCount) {
	*c = kindCount{c.documents + more.documents, c.rejects + more.rejects, c.images + more.images, c.tokens + more.tokens}
}

func (p *preview) print(doc app.Preview) {
	text := doc.Text
	fmt.Fprintf(p.out, "--- %s (%s)\n", display.Line(doc.ID), doc.Kind)
	if doc.Meta != nil {
		fmt.Fprintf(p.out, "--- meta: %s\n", display.Line(string(doc.Meta)))
	}
	if len(doc.Examples) > 0 {
		fmt.Fprintf(p.out, "--- examples: %s\n", display.Line(strings.Join(doc.Examples, ", ")))
	}
	for _, image := range doc.Images {
		fmt.Fprintf(p.out, "--- image: %s\n", imageText(image))
	}
	for _, what := range doc.Unread {
		fmt.Fprintf(p.out, "--- unread: %s\n", display.Line(what))
	}
	start := fmt.Sprintf("%.*s", shownCharacters, text)
	if p.whole || len(start) == len(text) {
		fmt.Fprintf(p.out, "%s\n\n", display.Block(text))
		return
	}
	fmt.Fprintf(p.out, "%s\n--- and %s more, which --verbose shows\n\n", display.Block(start), humanize.IBytes(uint64(len(text)-len(start))))
}

func (p *preview) summarize() error {
	if len(p.rejects) > 0 {
		fmt.Fprintln(p.out, "Would be rejected, at no cost:")
		for _, rejection := range p.rejects {
			fmt.Fprintln(p.out, "  "+display.Line(rejection))
		}
		if more := p.total.rejects - int64(len(p.rejects)); more > 0 {
			fmt.Fprintf(p.out, "  and %s more\n", display.Number(more))
		}
		fmt.Fprintln(p.out)
	}
	table := figuresTable("kind", "documents", "rejects", "images", "tokens")
	row := func(name string, c kindCount) {
		table.Add(name, display.Number(c.documents), display.Number(c.rejects), display.Number(c.images), display.Number(c.tokens))
	}
	for _, kind := range slices.Sorted(maps.Keys(p.kinds)) {
		row(kind, *p.kinds[kind])
	}
	row("total", p.total)
	return table.Write(p.out)
}

func imageText(image llm.Image) string {
	text := image.MediaType + ", " + humanize.IBytes(uint64(len(image.Data)))
	if image.Caption != "" {
		text += " (" + display.Line(image.Caption) + ")"
	}
	return text
}
