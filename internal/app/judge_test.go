package app

import (
	"strings"
	"testing"

	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
	"winnow/internal/task/evidence"
	"winnow/internal/task/schema"
)

func TestAValueIsShownWithItsDescriptionAndItem(t *testing.T) {
	shape := must(schema.Compile([]byte(`{"type":"object","description":"An order","properties":{
		"tags":{"type":"array","description":"Labels","items":{"type":"string"}},
		"lines":{"type":"array","description":"Goods","items":{"type":"object","properties":{"qty":{"type":"integer","description":"Units"}}}}}}`), nil)).Shape()
	const record = `{"note":"x","tags":["a"],"lines":[{"qty":1},{"qty":2,"sku":"B"}]}`
	for path, want := range map[string][3]string{
		"note":         {`"x"`, "", ""},
		"tags[0]":      {`"a"`, "Labels", ""},
		"lines[1].qty": {`2`, "Units", `{"qty":2,"sku":"B"}`},
		"lines[2].qty": {},
	} {
		v := ValueToJudge{ValueRef: ValueRef{Path: path}}
		v.find(jsonvalue.Place{}, []byte(record), shape)
		equal(t, [3]string{string(v.Value), v.Description, string(v.Item)}, want)
	}
}

func TestAnExcerptIsCentredOnItsValue(t *testing.T) {
	v := ValueToJudge{Story: &Story{Document: strings.Repeat("é", 20) + "42" + strings.Repeat("z", 20)}}
	equal(t, v.ExcerptOf(6), "éééééé…")
	v.Evidence.Places = []evidence.Place{{Start: 20, End: 22}}
	equal(t, v.ExcerptOf(6), "…ééé⟦42⟧z…")
	v.Story.Document = "(pruned)"
	equal(t, v.ExcerptOf(100), "(pruned)")
	v.Story.Document, v.Evidence.Places = "Page 2\f450.00 CHF", []evidence.Place{{Start: 14, End: 17}}
	equal(t, v.ExcerptOf(100), "Page 2\n\n450.00 ⟦CHF⟧")
}

func TestCalibrationLearnsOnlyWhatACorrectionVouchesFor(t *testing.T) {
	r := newRig(t, "")
	r.run(`{"kg":1,"tags":["gone","seen","unseen"]}`)
	scope := must(r.ledger.Reports.RecordGroups(t.Context(), parcels.Task))[0].Scope
	must(r.Certify(t.Context(), parcels, CertifyOptions{Target: 0.9}))
	must(must(r.Corrector(r.batch())).Correct(t.Context(), Correction{ID: "d0", Record: `{"kg":1,"tags":["seen","unseen"]}`, By: "ann"}))
	must(r.JudgeValue(t.Context(), r.batch(), ValueVerdict{ValueRef: ValueRef{ID: "d0", Path: "tags[0]"}, Right: true, By: "ann"}))

	var learnt []map[string]bool
	equal(t, r.ledger.Reports.EachLabelled(t.Context(), scope, []string{scope.Version}, 10, func(l *report.Labelled) bool {
		learnt = append(learnt, l.Verdicts)
		return true
	}), nil)
	equal(t, learnt, []map[string]bool{{"tags[0]": false, "tags[1]": true}})
}
