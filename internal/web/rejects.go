package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"winnow/internal/app"
	"winnow/internal/extract"
)

const (
	causesPerPage = 20
	problemsShown = 3
)

type rejectsView struct {
	listView
	Causes app.Causes
	// Shown is one page of the causes. Larger and Smaller lead to the pages beside it.
	Shown           []causeLink
	Larger, Smaller string
	// causePage counts from 1.
	causePage int
}

type causeLink struct {
	causeWords
	Rejects  int64
	URL      string
	IsChosen bool
}

func (s *server) rejects(w http.ResponseWriter, r *http.Request, f frame) error {
	f.Title = "Rejects"
	list, err := s.newListView(r, f, rejectsTab, "reject")
	if err != nil {
		return err
	} else if list.moved != "" {
		return redirect(w, r, list.moved)
	}
	view := rejectsView{listView: list}
	if view.Causes, err = s.finder.Causes(r.Context(), f.Batch); err != nil {
		return err
	}
	page, _ := strconv.Atoi(r.Form.Get("causes"))
	view.showCauses(page)
	return s.views.page(w, http.StatusOK, "rejects", view)
}

// showCauses shows a page of the causes or, given none, that of the chosen cause.
func (v *rejectsView) showCauses(page int) {
	counts, filter := v.Causes.Counts, v.Here.Filter
	chosen := slices.IndexFunc(counts, func(c app.CauseCount) bool { return c.Cause == filter.Cause })
	if chosen >= 0 && filter.Search == "" && !v.TotalIsExact && !v.Causes.IsPartial && !v.Causes.IsOld {
		v.Total, v.TotalIsExact = counts[chosen].Rejects, true
	}
	if page > 0 {
		v.causePage = min(page, (len(counts)-1)/causesPerPage+1)
	}
	page = cmp.Or(v.causePage, chosen/causesPerPage+1)
	end := min(len(counts), page*causesPerPage)
	for _, c := range counts[(page-1)*causesPerPage : end] {
		v.Shown = append(v.Shown, causeLink{v.Words(c.Cause), c.Rejects, v.WithCause(c.Cause), c.Cause == filter.Cause})
	}
	if page > 1 {
		v.Larger = v.Here.ListURL("causes", strconv.Itoa(page-1))
	}
	if end < len(counts) {
		v.Smaller = v.Here.ListURL("causes", strconv.Itoa(page+1))
	}
}

// IsBrowsingCauses reports whether the visitor has turned the page of the causes.
func (v rejectsView) IsBrowsingCauses() bool { return v.causePage > 0 }

// Again asks for this very page.
func (v rejectsView) Again() string {
	if v.IsBrowsingCauses() {
		return v.Here.ListURL("causes", strconv.Itoa(v.causePage))
	}
	return v.listView.Again()
}

// WithCause is the address of the same search among the rejects that have a cause.
func (v rejectsView) WithCause(cause app.Cause) string {
	here := v.Here.InGroup(cause)
	here.Filter.Search = v.Here.Filter.Search
	return here.ListURL()
}

// Words says a cause in words.
func (v rejectsView) Words(cause app.Cause) causeWords { return v.Fields.wordsFor(cause) }

// problemWords is one problem of a reject.
type problemWords struct {
	causeWords
	Message string
}

// ProblemsOf gives a reject's first problems, with those of the chosen cause in front.
func (v rejectsView) ProblemsOf(row listRow) (words []problemWords) {
	var others []problemWords
	chosen := v.Here.Filter.Cause
	for _, p := range row.Problems {
		if w := (problemWords{v.Words(p.Cause), p.Message}); cmp.Or(chosen.Field, p.Field) == p.Field && cmp.Or(chosen.Kind, p.Kind) == p.Kind {
			words = append(words, w)
		} else {
			others = append(others, w)
		}
	}
	return append(words, others...)[:min(problemsShown, len(row.Problems))]
}

// OtherProblems counts those that [rejectsView.ProblemsOf] leaves out.
func (rejectsView) OtherProblems(row listRow) int64 {
	return int64(max(0, len(row.Problems)-problemsShown))
}

// causeWords is a cause for someone who has not seen the schema: the label of its field, if it has one, and what is wrong.
type causeWords struct{ Field, Fault string }

var plainFaults = map[string]string{
	"":               "Any problem",
	"syntax":         "The model's answer was garbled",
	"schema":         "Missing, or not a value that is allowed",
	"rule":           "Breaks a rule",
	"ungrounded":     "Not found in the document",
	"truncated":      "The model's answer was cut off",
	"declined":       "The model found no value",
	"refused":        "The model would not answer",
	"too_long":       "The document is too long",
	"unreadable":     "The document could not be read",
	"internal":       "A fault in Winnow",
	"limit":          "Ran out of tries or time",
	"provider_error": "The model's service kept failing",
}

func (all fields) wordsFor(c app.Cause) causeWords {
	kind := cmp.Or(c.Kind, c.Reason)
	words := causeWords{all.Label(c.NamedField()), cmp.Or(plainFaults[kind], kind)}
	if kind == "schema" && words.Field == "" {
		words.Fault = "The record is not laid out as asked"
	}
	if c.Reason == string(extract.OverLimit) && kind != c.Reason {
		words.Fault += ", and tries or time ran out"
	}
	return words
}
