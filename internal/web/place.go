package web

import (
	"cmp"
	"math"
	"net/url"
	"strconv"
	"strings"

	"winnow/internal/app"
)

// The tabs that are lists of jobs.
const (
	rejectsTab = "rejects"
	recordsTab = "records"
)

// place is where a visitor is. All of it is in the query, since names and ids
// may hold anything, and every view can then be linked to.
type place struct {
	app.Address
	ID string
	// From is the tab that a job was opened from.
	From string
	// Queue is the one that a value or a lease is of.
	Queue  string
	Filter app.ListFilter
	listPlace
	// Saved is the document that the visitor has just corrected.
	Saved string
}

// listPlace is a page of a list, and a job on it.
type listPlace struct {
	// The page starts after one position, or ends before another. With neither it is the first.
	After, Until app.Position
	// Page and Row count from 0. They are those of the visitor's own steps, since jobs join and leave a list.
	Page, Row int
	// Position is the job's, as it was when the job was listed.
	Position app.Position
	// Token names a search that the server keeps.
	Token string
}

func placeOf(u *url.URL) place {
	query := u.Query()
	p := place{Saved: query.Get("saved")}
	for name, value := range p.texts() {
		*value = query.Get(name)
	}
	for name, position := range p.positions() {
		*position = parsePosition(query.Get(name))
	}
	for name, number := range p.numbers() {
		n, _ := strconv.ParseInt(query.Get(name), 10, 32)
		*number = max(0, int(n)-1)
	}
	for _, typed := range []*string{&p.Filter.Search, &p.Filter.Operand, &p.Filter.By} {
		*typed = strings.TrimSpace(*typed)
	}
	if p.Filter.Tested == "" { // a form sends its other inputs all the same
		p.Filter.Test, p.Filter.Operand = "", ""
	}
	return p.in(p.From)
}

func (p *place) texts() map[string]*string {
	f := &p.Filter
	return map[string]*string{
		"task": &p.Task, "batch": &p.Batch, "id": &p.ID, "from": &p.From, "queue": &p.Queue, "search": &p.Token,
		"q": &f.Search, "reason": &f.Reason, "kind": &f.Kind, "field": &f.Field,
		"where": &f.Tested, "test": &f.Test, "operand": &f.Operand, "below": &f.Below, "of": &f.Scored,
		"order": &f.Order, "only": &f.State, "corrector": &f.By,
	}
}

func (p *place) positions() map[string]*app.Position {
	return map[string]*app.Position{"after": &p.After, "until": &p.Until, "at": &p.Position}
}

func (p *place) numbers() map[string]*int { return map[string]*int{"page": &p.Page, "row": &p.Row} }

func parsePosition(text string) app.Position {
	number, id, _ := strings.Cut(text, "_")
	rank, err := strconv.ParseFloat(number, 64)
	if err != nil || math.IsNaN(rank) {
		return app.Position{}
	}
	return app.Position{Rank: rank, ID: id}
}

// Query leaves out what is empty. more alternates names and values.
func (p place) Query(more ...string) url.Values {
	query := url.Values{}
	set := func(name, value string) {
		if value != "" {
			query.Set(name, value)
		}
	}
	for i := 0; i < len(more); i += 2 {
		set(more[i], more[i+1])
	}
	for name, value := range p.texts() {
		set(name, *value)
	}
	for name, position := range p.positions() {
		if !position.IsZero() {
			set(name, strconv.FormatFloat(position.Rank, 'f', -1, 64)+"_"+position.ID)
		}
	}
	for name, number := range p.numbers() {
		if *number > 0 {
			set(name, strconv.Itoa(*number+1))
		}
	}
	return query
}

// URL is the address of a view of this place.
func (p place) URL(view string, more ...string) string {
	return "/" + view + "?" + p.Query(more...).Encode()
}

// Whole is the batch with nothing picked.
func (p place) Whole() place { return place{Address: p.Address} }

// InGroup is the batch's rejects that have a cause.
func (p place) InGroup(cause app.Cause) place {
	p = p.Whole()
	p.Filter.Cause = cause
	return p
}

// InField is the batch's rejects that have a problem in a field.
func (p place) InField(field string) place { return p.InGroup(app.Cause{Field: field}) }

// At is a document on the same page of the same list, or with no id that page.
func (p place) At(id string) place {
	if id != p.ID {
		p.ID, p.Position, p.Row = id, app.Position{}, 0
	}
	return p
}

// in is the same place under a tab.
func (p place) in(tab string) place {
	p.From, p.Filter.Records = tab, tab == recordsTab
	return p
}

// Afresh is the same page of the same list, searched for anew.
func (p place) Afresh() place {
	p.Token = ""
	return p
}

// Top is the first page of the same list.
func (p place) Top() place {
	p.ID, p.listPlace = "", listPlace{Token: p.Token}
	return p
}

// pageAfter is the page that follows a job.
func (p place) pageAfter(last app.Position) place {
	p.ID, p.listPlace = "", listPlace{After: last, Page: p.Page + 1, Token: p.Token}
	return p
}

// pageUntil is the page that comes before a job.
func (p place) pageUntil(first app.Position) place {
	p.ID, p.listPlace = "", listPlace{Until: first, Page: max(0, p.Page-1), Token: p.Token}
	return p
}

// onRow is a job of this page.
func (p place) onRow(row int, job app.Position) place {
	p.ID, p.Position, p.Row = job.ID, job, row
	return p
}

// stepTo is a job some rows from this one. The page turns with it, so that the way back shows that job.
func (p place) stepTo(job app.Position, rows int) place {
	switch row := p.Row + rows; {
	case row >= rowsPerPage:
		return p.pageAfter(p.Position).onRow(0, job)
	case row < 0:
		return p.pageUntil(p.Position).onRow(rowsPerPage-1, job)
	default:
		return p.onRow(row, job)
	}
}

// pageRequest asks for the jobs of this page.
func (p place) pageRequest() app.ListRequest {
	return app.ListRequest{Filter: p.Filter, From: cmp.Or(p.Until, p.After), Backward: !p.Until.IsZero(), Token: p.Token}
}

// Tab is the tab that a job at this place belongs to.
func (p place) Tab() string {
	if p.From == valuesTab || p.From == recordsTab {
		return p.From
	}
	return rejectsTab
}

// ListURL is the way back from a job: to the page of the list that it is on, with the focus on its row.
func (p place) ListURL(more ...string) string {
	return p.At("").in("").URL(p.Tab(), append(more, "last", p.ID)...)
}

// PreviousURL leads to the job before this one in its list.
func (p place) PreviousURL() string { return p.URL("beside", "before", "1") }

// NextURL leads to the job after this one in its list.
func (p place) NextURL() string { return p.URL("beside") }
