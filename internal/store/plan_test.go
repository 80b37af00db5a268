package store

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"winnow/internal/extract"
	"winnow/internal/testenv"
)

// The server's own counters cover what EXPLAIN would not show: the statements
// inside functions, and the plans that a connection made while the tables were empty.
func TestJobsAreFoundByKey(t *testing.T) {
	t.Parallel()
	url, separator := testenv.DirectPostgres(t), "?"
	if strings.Contains(url, "?") {
		separator = "&"
	}
	r := newRig(t, url+separator+"pool_max_conns=1", "winnow")
	if version, _ := strconv.Atoi(r.rows(`SHOW server_version_num`)); version < 150000 {
		t.Skip("needs pg_stat_force_next_flush, which came with Postgres 15")
	}
	ok(t, r.SetLimits(t.Context(), BatchLimits{Budget: usd("1000"), Window: 10, AllowedRejects: 5}, r.batch))

	rowsRead := func() int {
		r.rows(`SELECT pg_stat_force_next_flush()`)
		n, err := strconv.Atoi(r.rows(`
			SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables WHERE relname IN ('job', 'document', 'attempt'))
			     + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relname IN ('job', 'document', 'attempt'))`))
		ok(t, err)
		return n
	}
	life := func(id string) {
		t.Helper()
		before := rowsRead()
		r.record(r.calling(id), answer(extract.Syntax, "{", "0.1"), shelve(0))
		job := r.claim(id)
		r.record(job, nil, &Release{})
		job, err := r.Wake(t.Context(), us, r.batch, job.Number)
		ok(t, err)
		r.record(job, nil, success(`{}`))
		sub := r.submission(id, "other text")
		_, err = r.Claim(t.Context(), us, sub)
		ok(t, err)
		_, err = r.Reports.Outcomes(t.Context(), r.batch, []Key{{ID: id, Digest: sub.Digest}}, time.Now())
		ok(t, err)
		_, err = r.Reports.Usage(t.Context(), []int64{job.Number})
		ok(t, err)
		_, err = r.Reports.Stories(t.Context(), "", "", id, 0)
		ok(t, err)
		read := rowsRead() - before
		t.Logf("%s: %d rows read", id, read)
		if read == 0 || read > 200 {
			t.Errorf("%s: one document's life read %d rows", id, read)
		}
	}

	life("empty")
	r.rows(fmt.Sprintf(`
		WITH jobs AS (
			INSERT INTO winnow_private.job (batch, document_id, digest, submitted_at, sequence, version, latest)
			SELECT %d, n, '', now(), n, 'v1', n %% 10 > 0 FROM generate_series(1, 20000) n RETURNING id, batch
		), documents AS (INSERT INTO winnow_private.document SELECT id, 'text' FROM jobs)
		INSERT INTO winnow_private.attempt (job, batch, worker, claim, head, started_at, n, round, stage, output_cap,
		                                    input_tokens, blind, model, output_mode, purpose, outcome)
		SELECT id, batch, 1, 0, 0, now(), 1, 1, 0, 0, 0, false, 'main', 'text', 'first',
		       CASE WHEN id %% 10 = 0 THEN 'running' ELSE 'syntax' END FROM jobs`, r.batch))
	life("grown")
	r.rows(`ANALYZE winnow_private.job, winnow_private.document, winnow_private.attempt`)
	life("analysed")
}
