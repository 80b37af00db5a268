package e2e

import (
	"context"
	"fmt"
	"strings"
	"syscall"

	"github.com/shopspring/decimal"
)

// close stops what the test left running, and checks what must hold after any test.
func (p *project) close() {
	processes := p.processes
	if p.processes = nil; processes == nil {
		return
	}
	defer func() {
		for _, c := range processes {
			c.kill()
			lacks(p.t, "what `"+c.name+"` printed", c.stdout.String()+c.stderr.String(), apiKey, "DATA RACE", "panic")
			if p.t.Failed() {
				p.t.Logf("$ %s\n%.1000s%.3000s", c.name, &c.stdout, &c.stderr)
			}
		}
		if p.database != nil {
			_ = p.database.Close(context.Background())
		}
	}()
	if p.t.Failed() {
		return
	}
	for _, c := range processes {
		if !c.hasExited() {
			c.signal(syscall.SIGTERM).exits(0)
		}
	}
	if p.databaseURL != "" {
		p.checkBooks()
		if !p.leavesWork {
			equal(p.t, "messages left in the stream", p.messages(), 0)
		}
	}
}

// cost is the provider's own reckoning, at the prices of configTemplate, or half of them in a provider batch.
func (u usage) cost() decimal.Decimal {
	live := decimal.New(int64(10*(u.input-u.cached)+5*u.cached+40*u.output), -7)
	if u.batched {
		return live.Mul(decimal.New(5, -1))
	}
	return live
}

// bill is all that the provider has charged.
func (p *provider) bill() (total decimal.Decimal) {
	for _, c := range p.calls() {
		total = total.Add(c.billed.cost())
	}
	return total
}

// forgetCalls has the provider's books lose what a prune has taken from the ledger.
func (p *provider) forgetCalls() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log = nil
}

// checkBooks pairs the provider's log with the ledger. A row that is not marked
// as an estimate must match a request to the token and the last digit of its cost.
func (p *project) checkBooks() {
	t, calls := p.t, p.provider.calls()
	if p.query("SELECT to_regclass('attempts')") == "NULL" {
		equal(t, "calls with no ledger at all", len(calls), 0)
		return
	}
	type entry struct {
		model string
		usage
	}
	unpaired := map[entry]int{}
	for _, c := range calls {
		unpaired[entry{c.model, c.billed}]++
	}

	var rows, interrupted int
	for line := range strings.Lines(p.query(`SELECT concat_ws(' ', model, outcome, estimated, input_price IS NOT NULL,
		input_tokens, cached_tokens, output_tokens, coalesce(cost_usd::text, 'NULL'), coalesce(to_jsonb(a)->>'tier' = 'batch', false)) FROM attempts a
		WHERE outcome <> 'unsupported_parameter' OR error LIKE 'HTTP %'`)) { // a request that cannot be built is never sent
		var (
			e                 entry
			outcome, cost     string
			estimated, priced bool
		)
		_, err := fmt.Sscan(line, &e.model, &outcome, &estimated, &priced, &e.input, &e.cached, &e.output, &cost, &e.batched)
		must(t, err)
		if e.model == p.unreachable {
			continue
		}
		rows++
		switch {
		case outcome == "running" && e.batched && p.leavesWork:
			interrupted++ // the provider may not have come to it
			continue
		case outcome == "not_run" && estimated:
			interrupted++
		case outcome == "not_run":
			rows--
			equal(t, "the tokens of a request that was not run", e.input+e.output, 0)
		case outcome == "running":
			t.Errorf("a call is still running in the ledger: %s", line)
		case outcome == "interrupted":
			interrupted++
			equal(t, "an interrupted call is an estimate", estimated, true)
		case estimated:
			unpaired[entry{e.model, usage{batched: e.batched}}]-- // only a call with no usage may be estimated
		default:
			unpaired[e]--
		}
		if cost == "NULL" && priced || cost != "NULL" && !decimal.RequireFromString(cost).Equal(e.cost()) {
			t.Errorf("the cost should be %s in: %s", e.cost(), line)
		}
	}

	for e, n := range unpaired {
		if n < 0 {
			t.Errorf("the ledger has %d calls that the provider has not: %+v", -n, e)
		}
	}
	// A process may die between booking a call and sending it, but never the other way round.
	if len(calls) > rows || len(calls) < rows-interrupted {
		t.Errorf("the provider saw %d requests, and the ledger has %d, of which %d interrupted", len(calls), rows, interrupted)
	}
	const sums = `sum(calls), sum(answered), sum(input_tokens + output_tokens), sum(priced_usd), sum(excess_usd), sum(lost + unmetered)`
	p.wantRows(`SELECT ` + sums + ` FROM winnow_private.call_figures HAVING sum(calls) > 0 EXCEPT SELECT ` + sums + ` FROM winnow_private.minute_figures`)
	p.wantRows(`SELECT task, batch FROM batches b
		WHERE calls <> (SELECT count(*) FROM attempts a WHERE (a.task, a.batch) = (b.task, b.batch))
		   OR cost_usd <> (SELECT sum(cost_usd) FROM costs c WHERE (c.task, c.batch) = (b.task, b.batch))
		   OR succeeded <> (SELECT count(*) FROM results r JOIN jobs j USING (job) WHERE (r.task, r.batch, j.status) = (b.task, b.batch, 'succeeded'))
		   OR rejected <> (SELECT count(*) FROM rejects r WHERE (r.task, r.batch) = (b.task, b.batch))`)
}
