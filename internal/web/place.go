package web

import (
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
	app.RejectFilter
	ID string
	// From is the tab that a job was opened from.
	From string
	// Page counts from 1.
	Page int
	// Saved is the document that the visitor has just corrected.
	Saved string
}

func placeOf(u *url.URL) place {
	var p place
	query := u.Query()
	for name, value := range p.parameters() {
		*value = query.Get(name)
	}
	page, _ := strconv.ParseInt(query.Get("page"), 10, 32)
	p.Page, p.Saved, p.Search = max(1, int(page)), query.Get("saved"), strings.TrimSpace(p.Search)
	return p
}

func (p *place) parameters() map[string]*string {
	return map[string]*string{
		"task": &p.Task, "batch": &p.Batch, "reason": &p.Reason, "kind": &p.Kind, "field": &p.Field, "q": &p.Search, "id": &p.ID,
		"from": &p.From,
	}
}

// Query leaves out what is empty. more alternates names and values.
func (p place) Query(more ...string) url.Values {
	query := url.Values{}
	for name, value := range p.parameters() {
		more = append(more, name, *value)
	}
	for i := 0; i < len(more); i += 2 {
		if more[i+1] != "" {
			query.Set(more[i], more[i+1])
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
	p.Cause = cause
	return p
}

// InField is the batch's rejects that have a problem in a field.
func (p place) InField(field string) place { return p.InGroup(app.Cause{Field: field}) }

// At is a document among the same rejects, or with no id their list.
func (p place) At(id string) place {
	p.ID = id
	return p
}

// Tab is the tab that a job at this place belongs to.
func (p place) Tab() string {
	if p.From == valuesTab || p.From == recordsTab {
		return p.From
	}
	return rejectsTab
}

// ListURL is the way back from a job: to the page of the list that it is on.
func (p place) ListURL(more ...string) string { return p.At("").URL(p.Tab(), more...) }

// PreviousURL leads to the job before this one in its list.
func (p place) PreviousURL() string { return p.URL("beside", "before", "1") }

// NextURL leads to the job after this one in its list.
func (p place) NextURL() string { return p.URL("beside") }
