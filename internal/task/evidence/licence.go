package evidence

import (
	"regexp"
	"strings"

	"winnow/internal/task/evidence/fold"
	"winnow/internal/task/evidence/number"
)

// licence says what a field asks a model to leave out of a number.
type licence struct {
	dropsSign bool
	// scale is the power of ten that the field counts in: 6 for revenue_millions.
	scale int
}

var (
	asksForMagnitude = regexp.MustCompile(`as an? positive|absolute (value|amount)|unsigned|(without|drop|omit|ignore) (the |its |a |any )?(leading )?(minus|sign)`)
	keepsSomeSigns   = regexp.MustCompile(`as an? negative|negative (for|if|when)`)
	scaleInText      = regexp.MustCompile(`\bin (?:\w+ )?(\w+ion|thousand|lakh|crore)|([百千]?[万萬亿億])[元円]`)
	wordInName       = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|\p{Han}+`)
)

// licence reads a field's name and description, and the unit that a member beside it may give.
// Few numbers need it, so it is read on demand.
func (v *value) licence() licence {
	if v.allowed != nil {
		return *v.allowed
	}
	v.allowed = new(v.field.licence())
	const longestUnit = len("thousands of USD")
	for _, member := range v.siblings {
		if unit, ok := member.(string); ok && len(unit) <= longestUnit {
			for word := range strings.FieldsSeq(unit) {
				v.allowed.scale = max(v.allowed.scale, number.ScaleNamed(fold.Text(word)))
			}
		}
	}
	return *v.allowed
}

func (f named) licence() (l licence) {
	if f.shape != nil && f.shape.Description != "" {
		description := strings.ToLower(f.shape.Description)
		l.dropsSign = asksForMagnitude.MatchString(description) && !keepsSomeSigns.MatchString(description)
		if scale := scaleInText.FindStringSubmatch(description); scale != nil {
			l.scale = number.ScaleNamed(scale[1] + scale[2])
		}
	}
	for _, word := range wordInName.FindAllString(f.name, -1) {
		l.scale = max(l.scale, number.ScaleNamed(fold.Text(word)))
	}
	return l
}
