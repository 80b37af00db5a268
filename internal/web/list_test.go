package web

import (
	"net/url"
	"testing"

	"winnow/internal/app"
	"winnow/internal/jsonvalue"
	"winnow/internal/task/schema"
)

func TestAPlaceSurvivesItsURL(t *testing.T) {
	job := app.Position{Rank: 0.1 + 0.2, ID: "a_/b?c=d&e #1"}
	here := place{Address: app.Address{Task: "t", Batch: "b"}}.in(recordsTab).pageAfter(app.Position{ID: "_"}).onRow(3, job)
	here.Filter.Search, here.Filter.Tested, here.Filter.Test, here.Token = "größe", "lines[].qty", app.IsEmpty, "x"
	u, err := url.Parse(here.URL("job"))
	if err != nil || placeOf(u) != here {
		t.Errorf("got %+v and %v, want %+v", placeOf(u), err, here)
	}
}

func TestThePageTurnsWithTheJob(t *testing.T) {
	last := place{}.onRow(rowsPerPage-1, app.Position{Rank: 7, ID: "a"})
	next := last.stepTo(app.Position{Rank: 9, ID: "b"}, 1)
	wantText(t, last.ListURL(), "/rejects?last=a")
	wantText(t, next.ListURL(), "/rejects?after=7_a&last=b&page=2")
	wantText(t, next.stepTo(last.Position, -1).ListURL(), "/rejects?last=a&until=9_b")
}

func TestIDsShowWhatTellsThemApart(t *testing.T) {
	const folder = "archive/incoming/accounts-payable/2026/"
	for want, ids := range map[string][]string{
		"[{…/2026/ may /scan.pdf} {…/2026/ june /scan.pdf}]": {folder + "may/scan.pdf", folder + "june/scan.pdf"},
		"[{ " + folder + "a }]":                              {folder + "a"},
		"[{ d1 } { d10 }]":                                   {"d1", "d10"},
		"[{a/ b } {a/ b/a/b }]":                              {"a/b", "a/b/a/b"},
		"[{ x\n\xff } { y\nü z }]":                           {"x\n\xff", "y\nü z"},
	} {
		wantText(t, namesOf(ids), want)
	}
}

func TestFieldsAndCellsFollowTheSchema(t *testing.T) {
	compiled, err := schema.Compile([]byte(`{"type":"object","properties":{
		"net_total":{"type":["number","null"]},
		"seller":{"type":"object","properties":{"paid":{"type":"boolean"}}},
		"tags":{"type":"array","items":{"type":"string"}},
		"lines":{"type":"array","items":{"type":"object","properties":{"qty":{"type":"integer"},"sku":{"type":"string"}}}}}}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	var all fields
	all.add(compiled.Shape(), jsonvalue.Place{}, nil, false)
	values := jsonvalue.Values([]byte(`{"net_total":12345678901234567890.10,"seller":{"paid":false},"tags":["a","b"],"lines":[{"qty":1,"sku":"x"},{"qty":2}]}`))
	var shown []string
	for _, f := range all {
		c := cellOf(f, values, nil, nil)
		shown = append(shown, c.Label+": "+c.Before+";")
	}
	wantText(t, shown, "[Net total: 12345678901234567890.10; Seller › Paid: No; Tags: a, b; Lines: 2 items; Lines › Qty: 1, 2; Lines › SKU: x;]")
}
