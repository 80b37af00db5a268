package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func (c *process) awaitLines(n int) {
	c.t.Helper()
	await(c.t, fmt.Sprint(n, " lines"), func() bool { return strings.Count(c.stdout.String(), "\n") >= n })
}

func TestALineIsPrintedOnceThoseBeforeItHaveEnded(t *testing.T) {
	p := newProject(t, settings{})
	for _, before := range []int{0, 40} { // in a new batch, and in one that has outcomes
		late, release := before+21, make(chan struct{})
		p.provider.script(when(aboutDoc(late), rightAfter(release)))

		run := p.run(p.listings(before + 40))
		p.awaitRows("SELECT count(*) FROM results", fmt.Sprint(before+39))
		run.awaitLines(late - 1)
		equal(t, "lines while a document is at work", len(run.outcomes()), late-1)

		close(release)
		run.succeedsWith(before + 40)
		equal(t, "the lines, printed again at once", p.run(p.listings(before+40)).exits(0).stdout.String(), run.stdout.String())
	}
}

func TestLinesComeWhileTheInputIsOpen(t *testing.T) {
	p := newProject(t, settings{})
	run, input := p.runFromPipe()
	for n := 1; n <= 3; n++ {
		fmt.Fprint(input, row(n))
		run.awaitLines(n)
	}
	must(t, input.Close())
	run.succeedsWith(3)
}

func TestAnOutcomeThatAMessageWillChangeIsNotPrintedEarly(t *testing.T) {
	p := newProject(t, settings{})
	p.run(p.listings(1)).succeedsWith(1)
	p.winnow("pause", "laptops").exits(0)
	p.write("labelled.jsonl", strings.Replace(row(1), "{", `{"shop":"north",`, 1))

	run := p.run("labelled.jsonl", "--text-field", "text").awaitSaying("parked")
	p.winnow("resume", "laptops").exits(0)
	run.succeedsWith(1).prints(`"meta":{"shop":"north"}`)
}

func TestARunStopsWhenItsReaderHasGone(t *testing.T) {
	p := newProject(t, settings{})
	head, stdout, err := os.Pipe()
	must(t, err)
	defer stdout.Close()
	must(t, head.Close())
	run := p.command("winnow", "run", "laptops", "-")
	input, err := run.cmd.StdinPipe()
	must(t, err)
	defer input.Close()
	run.cmd.Stdout = stdout
	fmt.Fprint(input, row(1))

	run.start().exits(1).says("broken pipe")
}
