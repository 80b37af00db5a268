package app

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"winnow/internal/extract"
	"winnow/internal/source"
	"winnow/internal/store/report"
)

func TestCorrect(t *testing.T) {
	r := newRig(t, "")
	r.run(`{"kg":1}`)
	corrector := must(r.Corrector(r.batch()))
	for _, step := range []struct {
		Correction
		changed      bool
		fault, holds string
	}{
		{Correction{ID: "d9", Record: `{"kg":2}`}, false, `has no document with the id "d9"`, `{"kg":1}`},
		{Correction{ID: "d0", Record: `{"kg":"two"}`}, false, "kg", `{"kg":1}`},
		{Correction{ID: "d0", Record: `{"kg":2}`, DryRun: true}, true, "", `{"kg":1}`},
		{Correction{ID: "d0", Record: `{"kg":2}`}, true, "", `{"kg":2}`},
		{Correction{ID: "d0", Record: `{ "kg": 2 }`}, false, "", `{"kg":2}`},
	} {
		step.By = "ann"
		changed, err := corrector.Correct(t.Context(), step.Correction)
		if equal(t, changed, step.changed); step.fault != "" {
			wantInvalid(t, err, step.fault)
		} else {
			equal(t, err, nil)
		}
		equal(t, string(r.story("d0").Record), step.holds)
	}
}

func TestARecordIsCheckedAgainstTheConfigOrElseItsJobsVersion(t *testing.T) {
	r := newRig(t, "")
	r.run(`{"kg":1}`)
	fits := func() bool {
		_, err := must(r.Corrector(r.batch())).Correct(t.Context(), Correction{ID: "d0", Record: `{"kg":"two"}`, DryRun: true})
		return err == nil
	}
	r.configure("{type: string}", "")
	equal(t, fits(), true)

	r.run() // the batch has the new version now, and the job keeps its own
	equal(t, os.Remove(r.settings.ConfigPath), nil)
	equal(t, fits(), false)
}

func TestAnEditedRecordIsJudgedWrong(t *testing.T) {
	r := newRig(t, "")
	r.run(`{"kg":1}`, `{"kg":2}`)
	judge := func(id string, v Verdict) error {
		v.By = "ann"
		return r.judge(r.story(id), v)
	}
	wantInvalid(t, judge("d0", Verdict{Edit: `{}`}), "kg")
	equal(t, must(r.Audited(t.Context(), r.batch())).Judged, 0)

	equal(t, judge("d0", Verdict{Right: true, Edit: `{"kg":10}`}), nil)
	equal(t, judge("d1", Verdict{Right: true}), nil)
	tally := must(r.Audited(t.Context(), r.batch()))
	equal(t, [2]int{tally.Judged, tally.Right}, [2]int{2, 1})
	r.wantRecord("d0", `{"kg":10}`, "ann")
}

func TestAnEditedExportCorrectsItsChangedRowsAlone(t *testing.T) {
	r := newRig(t, "")
	r.run(`{"kg":1}`, `{"kg":2}`, `{"kg":3}`)
	var sheet bytes.Buffer
	equal(t, must(r.Export(t.Context(), r.batch(), ExportOptions{Format: "csv"}, &sheet)).Written, 3)
	edited := strings.NewReplacer("d0,succeeded,1,", "d0,succeeded,10,", "d1,succeeded,2,", "d1,succeeded,two,").Replace(sheet.String())

	var faultyLines []int
	counts, err := must(r.Corrector(r.batch())).Import(t.Context(), ImportOptions{
		Path: "-", Source: source.Options{Stdin: strings.NewReader(edited), Format: "csv"}, By: "ann",
		Corrected: func(string, json.RawMessage) error { return nil },
		Note:      func(note RowNote) { faultyLines = append(faultyLines, note.Line) },
	})
	wantInvalid(t, err, "1 row could not be taken")
	equal(t, counts, Imported{Corrected: 1, Unchanged: 1, Refused: 1})
	equal(t, faultyLines, []int{3})
	r.wantRecord("d0", `{"kg":10}`, "ann")
	r.wantRecord("d2", `{"kg":3}`, "")
}

func TestPeoplesWritesNeedOneConnectionAndNoConfig(t *testing.T) {
	r := newRig(t, `review: ["record.kg == 9"]`)
	r.run(`{"kg":1}`, `{"kg":3}`, `{"kg":4}`, `{"kg":9}`)
	settings, address := r.settings, must(url.Parse(r.settings.DatabaseURL))
	query := address.Query()
	query.Set("pool_max_conns", "1")
	address.RawQuery = query.Encode()
	settings.ConfigPath, settings.DatabaseURL = filepath.Join(t.TempDir(), "absent.yaml"), address.String()
	p := must(New(settings))
	defer p.Close()

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute) // ends a deadlock
	defer cancel()
	_, err := must(p.Corrector(must(p.Batch(ctx, parcels)))).Import(ctx, ImportOptions{
		Path: "-", Source: source.Options{Stdin: strings.NewReader(`{"id":"d0","record":{"kg":2}}`)}, By: "ann",
		Corrected: func(string, json.RawMessage) error { return nil },
	})
	equal(t, err, nil)
	r.wantRecord("d0", `{"kg":2}`, "ann")

	batch := must(p.Batch(ctx, parcels))
	must(p.Certify(ctx, parcels, CertifyOptions{Target: 0.9}))
	ann := p.NewJudging(batch, "ann")
	value, _, err := ann.Next(ctx, must(ann.Queues(ctx)), SampleQueue)
	equal(t, err, nil)
	equal(t, ann.Correct(ctx, SampleQueue, value.ValueRef, value.Story.Stamp, `{"kg":5}`), nil)
	must(ann.Undo(ctx, must(ann.Queues(ctx)).Last.Number))
	equal(t, ann.Judge(ctx, SampleQueue, value.ValueRef, value.Story.Stamp, true), nil)
	story, _, err := p.NextToAudit(ctx, batch, "ann")
	equal(t, err, nil)
	equal(t, must(p.Corrector(batch)).Judge(ctx, story, Verdict{Edit: `{"kg":6}`, By: "ann", Seen: story.Stamp}), nil)
	must(p.Answer(ctx, batch, must(p.Questions(ctx, batch, nil, 0)), Answer{Result: extract.Approved, By: "ann"}))
	must(p.Export(ctx, batch, ExportOptions{Format: "xlsx", Filter: report.Filter{ForReview: true}, WithDocuments: true}, io.Discard))
}
