package evidence

import (
	"slices"

	"winnow/internal/content"
	"winnow/internal/task/evidence/fold"
	"winnow/internal/task/schema"
)

// MostPlaces bounds the places that are listed for one value.
const MostPlaces = 50

// Location says where a document has one value of a record.
type Location struct {
	// Path is as in [jsonvalue.Values].
	Path string `json:"path"`
	// Places has the likeliest first. It is empty if the text lacks the value.
	Places []Place `json:"places,omitempty"`
	// HasMore says that there are more than [MostPlaces].
	HasMore bool `json:"hasMore,omitempty"`
	// IsMisplaced says that the places are all away from the list item that the value is in.
	IsMisplaced bool `json:"isMisplaced,omitempty"`
	// IsBoolean says that the value is one that documents do not spell out, so it was not looked for.
	IsBoolean bool `json:"isBoolean,omitempty"`
}

// Place is one place of a value. Start and End are as in a [Span].
type Place struct {
	Start int `json:"start"`
	End   int `json:"end"`
	// Boxes has one for each line on which the value is printed, in a document whose words have places on pages.
	Boxes []PageBox `json:"boxes,omitempty"`
}

// Locate finds the places of all of a record's values, for a person to look at. Unlike [Check], it
// does not choose among places that fit equally well. The shape may be nil. Known spans come first.
func Locate(document content.Content, record any, shape *schema.Shape, known []Span) []Location {
	s := selectTargets(record, Fields{Paths: []string{""}, Shape: shape, HasImages: len(document.Pictures) > 0, everyPlace: true})
	f := newFinder(fold.Text(document.Text))
	s.locate(f)

	locations := make([]Location, len(s.targets))
	var ranges []fold.Range
	for i, t := range s.targets {
		places := t.places(f.text)
		locations[i] = Location{
			Path: t.path, Places: make([]Place, min(len(places), MostPlaces)), HasMore: len(places) > MostPlaces,
			IsMisplaced: len(places) > 0 && !t.isFound(),
		}
		ranges = append(ranges, places[:len(locations[i].Places)]...)
	}
	fold.Undo(document.Text, ranges)
	spans := make(map[string]Span, len(known))
	for _, span := range known {
		spans[span.Path] = span
	}
	for i := range locations {
		l := &locations[i]
		for j := range l.Places {
			l.Places[j], ranges = Place{Start: ranges[0].Start, End: ranges[0].End}, ranges[1:]
		}
		if span, ok := spans[l.Path]; ok {
			l.putFirst(span)
		}
	}
	addLineBoxes(locations, document)
	for _, path := range s.booleans {
		locations = append(locations, Location{Path: path, IsBoolean: true})
	}
	return locations
}

// putFirst trusts a span that was found in one part of a long document, where there was less to confuse it with.
func (l *Location) putFirst(span Span) {
	first := Place{Start: span.Start, End: span.End}
	others := slices.DeleteFunc(l.Places, func(p Place) bool { return p.Start < first.End && first.Start < p.End })
	l.Places, l.IsMisplaced = slices.Insert(others, 0, first), false
}

// places returns the occurrences that may be a target's evidence, the likeliest first. It stops at one more than MostPlaces.
func (t *target) places(text string) []fold.Range {
	if len(t.Occurrences) == 0 || t.isAbsent {
		return nil
	}
	candidates := t.Occurrences
	if t.item != nil {
		candidates = t.item.Candidates(&t.Value)
	}
	places := []fold.Range{t.At}
	isPiece := !standsApart(text, fold.OccurrenceAt(text, t.At))
	for _, o := range candidates {
		if len(places) > MostPlaces {
			break
		}
		if !o.Overlaps(t.At) && (isPiece || standsApart(text, o)) {
			places = append(places, o.Range)
		}
	}
	return places
}

// standsApart holds for the 5 of "5" and of "5kg", but not for that of "A5" or "2024-5-1".
func standsApart(text string, o fold.Occurrence) bool {
	return o.Whole || fold.IsLetter(fold.FirstRune(text[o.End:])) && fold.OccurrenceAt(text[:o.End], o.Range).Whole
}
