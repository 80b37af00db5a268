package parse

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// unitSpellings lists, a line for each, the ways to write one unit. Nothing is ever converted.
var unitSpellings = spellings(`
	kg kilogram kilo 公斤 千克
	g gram gramme 克
	mg milligram 毫克
	lb lbs pound 磅
	oz ounce
	km kilometre kilometer 公里 千米
	m metre meter 米
	cm centimetre centimeter 厘米
	mm millimetre millimeter 毫米
	in inch inches " 英寸
	ft foot feet
	mi mile
	m2 m² sqm 平方米
	l litre liter 升
	ml millilitre milliliter 毫升
	ms millisecond 毫秒
	s sec second 秒
	min minute 分钟
	h hr hour 小时
	day 天
	yr year 年
	w watt 瓦
	kw kilowatt 千瓦
	v volt 伏
	c °c ℃ celsius
	f °f ℉ fahrenheit
	deg degree °
	kmh km/h kph
	kb kilobyte
	mb megabyte
	gb gigabyte
	tb terabyte
	pct percent percentage %
	usd $ us$ dollar 美元
	eur € euro 欧元
	gbp £
	cny rmb yuan ¥ 元
	jpy yen ¥ 円
	inr ₹ rupee`)

func spellings(table string) [][]string {
	var units [][]string
	for line := range strings.Lines(strings.TrimSpace(table)) {
		units = append(units, strings.Fields(line))
	}
	return units
}

var (
	// unitInDescription finds "Weight in kilograms." and "Weight (kg)", but not "in USD millions".
	unitInDescription = regexp.MustCompile(`(?:\bin |\()([^\s.,;()]+)(?:[.,;)]|$)`)
	scaledDescription = regexp.MustCompile(`(?i)\b(per|thousands?|millions?|billions?|cents)\b`)
	// casedSymbol matches the symbols whose case is their meaning: milli or mega, bit or byte.
	casedSymbol = regexp.MustCompile(`^(?:[mM](?:W|V|A|J|N|Hz|Pa|Wh|g|m|s|Ω)|[kKMGT][bB])$`)
)

// namesUnit reports whether a field, by the last word of its name or by its description, is in the given unit.
func namesUnit(name, description, unit string) bool {
	words := nameWords(name)
	if len(words) == 0 || slices.Contains(words, "per") {
		return false
	}
	if by := slices.Index(words, "by"); by > 0 {
		words = words[:by]
	}
	last := words[len(words)-1]
	if casedSymbol.MatchString(unit) && unit[0] != 'm' && strings.HasSuffix(name, unit) {
		return true
	}
	if sameUnit(last, unit) {
		// A name in lower case cannot tell mW from MW.
		return last != "mw" || strings.HasSuffix(name, unit)
	}
	if slices.ContainsFunc(unitSpellings, func(row []string) bool { return isSpelling(row, last) }) || scaledDescription.MatchString(description) {
		return false
	}
	named := unitInDescription.FindAllStringSubmatch(description, 2)
	return len(named) == 1 && (named[0][1] == unit || sameUnit(strings.ToLower(named[0][1]), unit) && !casedSymbol.MatchString(unit))
}

// sameUnit compares a field's lower-case word with a unit as a reply wrote it.
func sameUnit(word, unit string) bool {
	if unit == "M" || len(unit) == 2 && casedSymbol.MatchString(unit) && (unit[1] == 'b' && unit[0] != 'k' || unit[0] == 'M' && unit[1] != 'B') {
		return false // a million, bits, or mega for milli
	}
	unit = strings.ToLower(strings.TrimSuffix(unit, "."))
	return isSpelling([]string{word}, unit) || isSpelling([]string{unit}, word) ||
		slices.ContainsFunc(unitSpellings, func(row []string) bool { return isSpelling(row, word) && isSpelling(row, unit) })
}

// isSpelling reports whether word is one of the spellings, or the plural of one. "ms" is no plural of "m".
func isSpelling(spellings []string, word string) bool {
	singular := strings.TrimSuffix(word, "s")
	return slices.Contains(spellings, word) || (len(singular) > 2 || singular == "kg" || singular == "hr" || singular == "yr") && slices.Contains(spellings, singular)
}

// nameWords splits snake_case, camelCase and the like into lower-case words.
func nameWords(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return strings.ContainsRune(" _-()[]（）", r) })
}
