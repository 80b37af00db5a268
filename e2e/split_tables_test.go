package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"winnow/internal/source/convert/sample"
)

// A splitCase is a long table, and how it is to be split.
type splitCase struct {
	ID, Document string
	Schema       json.RawMessage
	Split        json.RawMessage
}

// newSplitCaseProject has a case's task, and its document as table.txt.
func newSplitCaseProject(t *testing.T, id string) *project {
	file, err := os.ReadFile("../internal/task/split/testdata/splits.jsonl")
	must(t, err)
	for line := range strings.Lines(string(file)) {
		var c splitCase
		if must(t, json.Unmarshal([]byte(line), &c)); c.ID == id {
			p := newProject(t, settings{task: "split: " + string(c.Split)})
			p.write("laptop.schema.json", string(c.Schema))
			p.write("table.txt", c.Document)
			return p
		}
	}
	t.Fatalf("there is no case %s", id)
	return nil
}

var tableRow = regexp.MustCompile(`(?m)^\| ([^|]+) \| (\d+) \|`)

// listsRows is a model that lists a table's rows. In the first part, it writes each name as respell does.
func listsRows(respell func(name string) string) func(call) reply {
	return func(c call) reply {
		var lines []string
		for _, row := range tableRow.FindAllStringSubmatch(c.lastMessage(), -1) {
			if strings.Contains(c.lastMessage(), " 0 |") {
				row[1] = respell(row[1])
			}
			lines = append(lines, fmt.Sprintf(`{"item":%q,"amount":%s}`, row[1], row[2]))
		}
		return giving(c, `{"lines":[`+strings.Join(lines, ",")+`]}`)
	}
}

const countLines = "SELECT count(*), count(DISTINCT line->>'amount') FROM results, jsonb_array_elements(record->'lines') line"

func TestEveryPartIsShownItsTablesHeader(t *testing.T) {
	p := newSplitCaseProject(t, "split_header_lost")
	p.provider.script(listsRows(strings.TrimSpace))
	p.run("table.txt").ends("succeeded")

	p.wantRows(countLines, "70|70")
	p.wantRows("SELECT count(*) > 1, count(*) = max(part) FROM attempts", "t|t")
	shown := p.winnow("show", "table.txt", "--json").exits(0).stdout.String()
	for _, c := range p.provider.calls() {
		contains(t, "the request", c.lastMessage(), "| Shop | Returns | Sales |")
		sent, err := json.Marshal(c.lastMessage())
		must(t, err)
		contains(t, "the story", shown, string(sent))
	}
}

func TestAnItemThatTwoPartsSpellDifferentlyIsListedOnce(t *testing.T) {
	p := newSplitCaseProject(t, "split_overlap_doubled")
	p.provider.script(listsRows(strings.NewReplacer("Bolt size", "Bolt, size").Replace))
	p.run("table.txt").ends("succeeded")
	p.wantRows(countLines, "60|60")
	p.wantRows("SELECT count(*) FROM attempts WHERE part IS NULL", "0")
}

func TestATieBreakChoosesBetweenAnItemAndItsTranslation(t *testing.T) {
	p := newSplitCaseProject(t, "split_overlap_doubled")
	written := regexp.MustCompile(`Option (\w+): "Bolt`)
	p.provider.script(func(c call) reply {
		var choices []string
		for _, option := range written.FindAllStringSubmatch(c.lastMessage(), -1) {
			choices = append(choices, option[1])
		}
		if choices != nil {
			return giving(c, `{"choices":["`+strings.Join(choices, `","`)+`"]}`)
		}
		return listsRows(strings.NewReplacer("Bolt size", "Schraube").Replace)(c)
	})
	p.run("table.txt").ends("succeeded")
	p.wantRows(countLines, "60|60")
	p.wantRows("SELECT purpose, outcome FROM attempts WHERE part IS NULL", "settle|accepted")
}

func TestItemsThatCannotBeToldApartRejectTheDocument(t *testing.T) {
	giveUp := regexp.MustCompile(`Option (\w+): (-1|[^O]*further item)`)
	for name, c := range map[string]struct {
		answer func(labels []string) string
		error  string
	}{
		"no option is right": {func(labels []string) string { return `{"choices":["` + strings.Join(labels, `","`) + `"]}` }, "cannot tell which items two parts have both read"},
		"no choice":          {func([]string) string { return `{"choices":[]}` }, "exactly one option"},
		"an unknown label":   {func([]string) string { return `{"choices":["v0"]}` }, "exactly one option"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newSplitCaseProject(t, "split_overlap_doubled")
			p.provider.script(func(request call) reply {
				var labels []string
				for _, option := range giveUp.FindAllStringSubmatch(string(request.body["messages"]), -1) {
					labels = append(labels, option[1])
				}
				if labels != nil {
					return giving(request, c.answer(labels))
				}
				return giving(request, `{"lines":[`+strings.Repeat(`{"item":"Schraube","amount":0.75},`, 9)+`{"item":"Mutter","amount":0.75}]}`)
			})
			p.run("table.txt").ends("invalid_output")
			p.wantRows("SELECT error LIKE '%"+c.error+"%' FROM rejects", "t")
		})
	}
}

func TestScannedPagesAreReadInPartsAndEachIsSentOnce(t *testing.T) {
	p := newSplitCaseProject(t, "split_overlap_doubled")
	p.configure(settings{main: "images: true", task: "split: {part_tokens: 3500}"})
	p.provider.script(func(c call) reply {
		images := strings.Count(string(c.body["messages"]), "data:image/")
		return giving(c, `{"lines":[`+strings.TrimSuffix(strings.Repeat(`{"item":"Bolt","amount":3},`, images), ",")+`]}`)
	})
	p.run(p.write("scan.pdf", sample.PDF(sample.Scan, sample.Scan, sample.Scan, sample.Scan, sample.Scan))).ends("succeeded")
	p.wantRows(countLines, "5|1")
	p.provider.wantCalls(3)
}
