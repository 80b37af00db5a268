package layout

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/bidi"
)

func classOf(text string) bidi.Class {
	properties, _ := bidi.LookupString(text)
	return properties.Class()
}

func isRightToLeft(text string) bool {
	if len(text) < 2 {
		return false
	}
	class := classOf(text)
	return class == bidi.R || class == bidi.AL
}

// readsLeftwards reports whether a frame has more letters that are read from the right than others.
func readsLeftwards(glyphs []glyph) bool {
	balance := 0
	for i := range glyphs {
		if isRightToLeft(glyphs[i].Text) {
			balance++
		} else if unicode.IsLetter(firstRune(glyphs[i].Text)) {
			balance--
		}
	}
	return balance > 0
}

// toLogical puts the characters of a cell, which stand from the left, into the order in which they are read. It undoes
// the Unicode bidirectional algorithm, which has no exact inverse. leftwards is the direction of the text around the cell.
func toLogical(chars []char, leftwards bool) {
	if !slices.ContainsFunc(chars, func(c char) bool { return isRightToLeft(c.text) }) {
		return
	}
	classes := classesOf(chars)
	first := slices.IndexFunc(classes, isStrong)
	last := len(classes) - 1
	for !isStrong(classes[last]) {
		last--
	}
	if classes[first] == classes[last] && (classes[first] == bidi.R || !leftwards) {
		leftwards = classes[first] == bidi.R
	}
	resolveNeutrals(classes, leftwards)

	reverseRuns(chars, classes, func(class bidi.Class) bool { return class == bidi.EN || leftwards && class == bidi.L })
	for i := range chars {
		if at := strings.Index(brackets, chars[i].text); classes[i] == bidi.R && len(chars[i].text) == 1 && at >= 0 {
			chars[i].text = brackets[at^1 : at^1+1]
		}
	}
	reverseRuns(chars, classes, func(class bidi.Class) bool { return leftwards || class != bidi.L })
}

// brackets are in pairs. Each is drawn as the other in right-to-left text.
const brackets = "()[]{}<>"

func isStrong(class bidi.Class) bool { return class == bidi.L || class == bidi.R }

// classesOf returns L and R for letters, EN for all that is part of a number, and ON for the rest.
func classesOf(chars []char) []bidi.Class {
	classes := make([]bidi.Class, len(chars))
	isArabic := false
	for i, c := range chars {
		switch classes[i] = classOf(c.text); {
		case classes[i] == bidi.AL:
			classes[i], isArabic = bidi.R, true
		case classes[i] == bidi.AN:
			classes[i] = bidi.EN
		case c.glyph != nil && isMark(c.glyph.Glyph):
			classes[i] = bidi.ON
		}
	}
	isNumber := func(i int) bool { return 0 <= i && i < len(classes) && classes[i] == bidi.EN }
	for i, class := range classes {
		switch {
		case isStrong(class), class == bidi.EN:
		case (class == bidi.CS || class == bidi.ES) && isNumber(i-1) && isNumber(i+1),
			class == bidi.ET && !isArabic && (isNumber(i-1) || isNumber(i+1)):
			classes[i] = bidi.EN
		default:
			classes[i] = bidi.ON
		}
	}
	return classes
}

// resolveNeutrals gives a direction to all but the numbers in right-to-left text.
func resolveNeutrals(classes []bidi.Class, leftwards bool) {
	base := bidi.L
	if leftwards {
		base = bidi.R
	}
	for from := 0; from < len(classes); from++ {
		to := from
		for to < len(classes) && !isStrong(classes[to]) {
			to++
		}
		left, right := base, base
		if from > 0 {
			left = classes[from-1]
		}
		if to < len(classes) {
			right = classes[to]
		}
		resolveRun(classes[from:to], left, right, base)
		from = to
	}
}

// resolveRun resolves what stands between two letters.
func resolveRun(run []bidi.Class, left, right, base bidi.Class) {
	// A number goes with the Latin word on its left, as in "ISO 9001".
	latin := 0
	for i, class := range run {
		if left == bidi.L && (right == bidi.L || class == bidi.EN && (base == bidi.R || i == latin)) {
			latin = i + 1
		}
	}
	// So does one that touches a Latin word on its right, as in "5kg".
	end := len(run)
	for right == bidi.L && end > latin && run[end-1] == bidi.EN {
		end--
	}
	firstNumber := slices.Index(run[latin:end], bidi.EN)
	for i, class := range run {
		switch {
		case i < latin || i >= end:
			run[i] = bidi.L
		case class == bidi.EN && (base == bidi.R || right == bidi.R):
		case base == bidi.R, right == bidi.R && (left == bidi.R || firstNumber >= 0 && i > latin+firstNumber):
			run[i] = bidi.R
		default:
			run[i] = bidi.L
		}
	}
}

func reverseRuns(chars []char, classes []bidi.Class, isPart func(bidi.Class) bool) {
	for from := 0; from < len(chars); from++ {
		to := from
		for to < len(chars) && isPart(classes[to]) {
			to++
		}
		slices.Reverse(chars[from:to])
		from = to
	}
}
