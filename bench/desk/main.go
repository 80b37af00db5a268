// Desk times every screen of a running review page, on the ledger that scripts/million-jobs.sql
// and scripts/million-rejects.sql make. It changes no record.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"winnow/bench/internal/rig"
)

const target = time.Second

// screens are views with their queries. a999950 and a999900 are the ids of a late record and a late reject.
var screens = [][2]string{
	{"Batches", "batches?"},
	{"Overview", "overview?"},
	{"Audit", "audit?"},
	{"Waiting", "waiting?"},
	{"Values", "values?"},
	{"A record", "job?id=a999950&from=records"},
	{"A reject", "job?id=a999900"},
	{"Next record", "beside?id=a999950&from=records"},
	{"Next reject", "beside?id=a999900"},
	{"Rejects", "rejects?"},
	{"Rejects: a deep page", "rejects?until=9000000000_&page=999"},
	{"Rejects: one cause", "rejects?reason=invalid_output&kind=schema&field=price"},
	{"Rejects: one match", "rejects?q=Acme+999900+"},
	{"Rejects: no match", "rejects?q=zeppelin"},
	{"Plan of a replay", "replay?q=Acme+9999"},
	{"Records", "records?"},
	{"Records: a deep page", "records?after=0_a99&page=999"},
	{"Records: many matches", "records?q=memory"},
	{"Records: one match", "records?q=Acme+999950"},
	{"Records: no match", "records?q=zeppelin"},
	{"Records: a field equals", "records?where=price&test=equals&operand=1950"},
	{"Records: below 50%", "records?below=50"},
	{"Records: least sure first", "records?order=unsure"},
	{"Records: corrected", "records?only=corrected"},
	{"Records: held", "records?only=held"},
	{"Records: judged wrong", "records?only=wrong"},
}

func main() {
	batch := flag.String("batch", "default", "the `name` of the batch of the task products")
	only := flag.String("only", "", "time only the screens whose names have this `text`")
	patience := flag.Duration("patience", 2*time.Minute, "how long to follow a search that goes on")
	flag.Parse()
	if err := run(flag.Arg(0), *batch, *only, *patience); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(link, batch, only string, patience time.Duration) error {
	site, err := url.Parse(link)
	if err != nil || site.Host == "" {
		return errors.New("give the link that `winnow review` printed")
	}
	v := visitor{site, cmp.Or(site.Query().Get("token"), os.Getenv("WINNOW_REVIEW_TOKEN")), &http.Client{Timeout: patience}}
	table := rig.Table("Screen", "first answer", "slowest", "answers", "complete after", "<= 1 s")
	for _, screen := range screens {
		if !strings.Contains(screen[0], only) {
			continue
		}
		rig.Progressf("Timing: %s.", screen[0])
		t, err := v.time("/"+screen[1]+"&task=products&batch="+url.QueryEscape(batch), patience)
		if err != nil {
			return fmt.Errorf("%s: %w", screen[0], err)
		}
		complete := rig.Seconds(t.total)
		if t.gaveUp {
			complete = "over " + complete
		}
		table.Add(screen[0], rig.Seconds(t.first), rig.Seconds(t.slowest), rig.Whole(t.answers), complete, rig.Verdict(t.slowest <= target))
	}
	return rig.Print(table)
}

type visitor struct {
	site   *url.URL
	token  string
	client *http.Client
}

type timing struct {
	first, slowest, total time.Duration
	answers               int
	gaveUp                bool
}

var unfinished = regexp.MustCompile(`id="again" href="([^"]*)" data-unfinished`)

// time asks for a screen until it is complete, as the page's script does.
func (v visitor) time(address string, patience time.Duration) (t timing, _ error) {
	for t.total < patience {
		began := time.Now()
		page, err := v.get(address)
		if err != nil {
			return t, err
		}
		took := time.Since(began)
		t.first, t.slowest, t.total, t.answers = cmp.Or(t.first, took), max(t.slowest, took), t.total+took, t.answers+1
		again := unfinished.FindSubmatch(page)
		if again == nil {
			return t, nil
		}
		address = html.UnescapeString(string(again[1]))
	}
	t.gaveUp = true
	return t, nil
}

func (v visitor) get(address string) ([]byte, error) {
	request, err := http.NewRequest(http.MethodGet, v.site.Scheme+"://"+v.site.Host+address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+v.token)
	response, err := v.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", address, response.Status)
	}
	return io.ReadAll(response.Body)
}
