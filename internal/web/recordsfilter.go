package web

import (
	"slices"

	"winnow/internal/app"
)

// choice is a select of the form that filters records.
type choice struct {
	Name, Label, Chosen string
	Options             []option
}

type option struct{ Value, Label string }

// newChoice also offers a value that only the address has, so that the form never misstates the filter.
func newChoice(name, label, chosen string, options ...option) choice {
	if chosen != "" && !slices.ContainsFunc(options, func(o option) bool { return o.Value == chosen }) {
		options = append(options, option{chosen, chosen})
	}
	return choice{name, label, chosen, options}
}

// filterForm is the selects of the form, by what they filter.
type filterForm struct{ Tested, Test, Below, Scored, Order, State choice }

// Form offers what the batch can be filtered by.
func (v recordsView) Form() filterForm {
	f := v.Here.Filter
	var fieldOptions []option
	for _, field := range v.Fields {
		if field.Name != "" {
			fieldOptions = append(fieldOptions, option{field.Name, field.Label})
		}
	}
	levels := []option{{"", "Any confidence"}}
	for _, level := range []string{"50", "70", "80", "90", "95", "99"} {
		levels = append(levels, option{level, "Below " + level + "%"})
	}
	states := []option{{"", "Any state"}, {app.StateCorrected, "Corrected"}, {app.StateRight, "Judged right"}, {app.StateWrong, "Judged wrong"}}
	if v.Options.HasCertificate || f.State == app.StateHeld {
		states = append(states, option{app.StateHeld, "Has held values"})
	}
	return filterForm{
		Tested: newChoice("where", "Field", f.Tested, append([]option{{"", "Choose a field"}}, fieldOptions...)...),
		Test: newChoice("test", "Test of the field", f.Test,
			option{app.Contains, "contains"}, option{app.Equals, "equals"}, option{app.HasValue, "has a value"}, option{app.IsEmpty, "is empty"}),
		Below:  newChoice("below", "Confidence", f.Below, levels...),
		Scored: newChoice("of", "Field whose confidence counts", f.Scored, append([]option{{"", "in any field"}}, fieldOptions...)...),
		Order:  newChoice("order", "Order", f.Order, option{"", "By document"}, option{app.LeastSureFirst, "Least sure first"}),
		State:  newChoice("only", "State", f.State, states...),
	}
}

// HasConfidence reports whether confidence is shown and offered.
func (v recordsView) HasConfidence() bool {
	return v.Options.IsCalibrated || v.Here.Filter.Below+v.Here.Filter.Order != ""
}

// FiltersSet counts the filters in force, apart from the search.
func (v recordsView) FiltersSet() (n int) {
	f := v.Here.Filter
	for _, part := range []string{f.Tested, f.Below, f.Order, f.State, f.By} {
		if part != "" {
			n++
		}
	}
	return n
}
