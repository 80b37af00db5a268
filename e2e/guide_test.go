package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	shellWord  = regexp.MustCompile(`"[^"]*"|\S+`)
)

// guideLines lists the lines of a guide's shell blocks.
func guideLines(t *testing.T, name string) (lines []string) {
	t.Helper()
	guide, err := os.ReadFile(filepath.Join("..", "docs", name))
	must(t, err)
	for _, block := range shellBlock.FindAllStringSubmatch(string(guide), -1) {
		lines = append(lines, strings.Split(strings.TrimSpace(block[1]), "\n")...)
	}
	return lines
}

// typeIn runs a guide's line on the harness's task. It returns the command, and the file that took its output.
func (p *project) typeIn(line string) (_ *process, output string) {
	p.t.Helper()
	line, comment, _ := strings.Cut(line, "#")
	line, output, _ = strings.Cut(line, ">")
	words := shellWord.FindAllString(strings.Replace(line, "products", "laptops", 1), -1)
	for i := range words {
		words[i] = strings.Trim(words[i], `"`)
	}
	var status int
	_, _ = fmt.Sscanf(comment, " exits with %d", &status) // with no such comment, it is 0
	command := p.winnow(words[1:]...).exits(status)
	if output = strings.TrimSpace(output); output != "" {
		p.write(output, command.stdout.String())
	}
	return command, output
}

func TestTheGuideLeadsFromABatchToACertificate(t *testing.T) {
	const documents = 600
	p := newProject(t, settings{task: "readers: [spare]"})
	// The lead gets 17% of its values wrong. The reader shares one of those mistakes in ten.
	p.provider.script(func(c call) reply {
		if c.model == "main" {
			return misweighingEvery(3)(c)
		}
		return misweighingEvery(30)(c)
	})
	must(t, os.Rename(filepath.Join(p.dir, p.listings(documents)), filepath.Join(p.dir, "listings.jsonl")))
	must(t, os.Rename(filepath.Join(p.dir, p.goldFor(1, 150)), filepath.Join(p.dir, "gold.jsonl")))

	var (
		last       *process
		lastOutput string
	)
	outputs := map[string]*process{}
	for _, line := range guideLines(t, "trust.md") {
		if strings.HasPrefix(line, `# Set each line's "verdict"`) {
			p.write(lastOutput, verdictsOn(last))
			continue
		}
		last, lastOutput = p.typeIn(line)
		outputs[lastOutput] = last
	}

	outputs["certificate.txt"].prints("Certified. With 95% confidence", "The target was 85%", "omitted values")
	delivery, err := os.ReadFile(filepath.Join(p.dir, "delivery.csv"))
	must(t, err)
	equal(t, "rows delivered", strings.Count(string(delivery), ",succeeded,"), documents)
	lacks(t, "the delivery", string(delivery), "Acme-3,0.25")

	// In the end only wrong values are held.
	p.wantRows(`SELECT DISTINCT value, verdict FROM field_values WHERE held`, "0.25|wrong")
	p.wantRows(`SELECT state, lower_bound >= 0.85`+certificateInForce, "certified|t")
	p.provider.wantCalls(2 * documents)
}
