package numfmt

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A clockPattern is what a section shows of a date or a time. The zero value is for a section that shows neither.
type clockPattern struct {
	date, hours, minutes, seconds bool
	elapsed                       string // the unit that is counted without end, as in [h]:mm
	otherCalendar                 bool   // one whose years excelize gets wrong
}

var (
	partsOfSecond = regexp.MustCompile(`(s\]?)\.0+`)
	elapsedUnit   = regexp.MustCompile(`\[([hms])[hms]?\]`)
	minutesSymbol = regexp.MustCompile(`h[^ydm]*m+|m+([^ydh]*s)`)
	amPM          = regexp.MustCompile(`am/pm|a/p`)
)

func parseClock(tokens []token) (p clockPattern) {
	var symbols strings.Builder
	isJapanese := false
	for _, t := range tokens {
		isJapanese = isJapanese || t.symbol == "[$-411]" || t.symbol == "[$-ja-jp]"
		if !strings.HasPrefix(t.symbol, "[") || elapsedUnit.MatchString(t.symbol) {
			symbols.WriteString(t.symbol)
		}
	}
	code := amPM.ReplaceAllString(partsOfSecond.ReplaceAllString(symbols.String(), "$1"), "")
	if strings.ContainsAny(code, "0#?") || strings.Contains(code, general) {
		return p // its letters are a unit, as in 0.0 kg
	}
	if match := elapsedUnit.FindStringSubmatch(code); match != nil {
		p.elapsed = match[1]
	}
	p.hours, p.seconds, p.minutes = strings.Contains(code, "h"), strings.Contains(code, "s"), minutesSymbol.MatchString(code)
	p.otherCalendar = strings.ContainsAny(code, "br") || strings.ContainsAny(code, "eg") && !isJapanese
	p.date = p.otherCalendar || p.elapsed == "" && strings.ContainsAny(minutesSymbol.ReplaceAllString(code, ""), "ymdega")
	return p
}

func (p clockPattern) isSet() bool { return p != clockPattern{} }

const (
	secondsPerDay = 24 * 60 * 60
	lastDay       = 2958465 // 9999-12-31
	// A time of day on one of a calendar's first days is a sum of hours that was given the wrong format.
	longestSum = 366
)

// trustedSpelling returns "" where excelize has given up, or takes the start of 1904 for that of 1900.
func (n Number) trustedSpelling(days float64) string {
	const untilMarch = 62
	if shown, err := strconv.ParseFloat(n.Spelled, 64); err == nil && math.Abs(shown-days) < 1e-6 || n.From1904 && days < untilMarch && days >= 1 {
		return ""
	}
	return n.Spelled
}

// show writes a count of days as a date, a time or a duration. It keeps excelize's spelling,
// which knows the names of months in each language, unless that loses a part.
func (p clockPattern) show(days float64, spelled string, from1904 bool) string {
	overflows := days >= 1 || !p.hours && days*24 >= 1
	switch {
	case p.elapsed != "":
		return p.duration(days, p.elapsed)
	case !p.date && (days < 0 || overflows && days < longestSum):
		p.seconds = p.seconds || !p.hours
		return p.duration(days, "h")
	case spelled != "" && !p.otherCalendar:
		return spelled
	}
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	} else if days >= 1 && days < 60 {
		days++ // Excel takes 1900 for a leap year
	}
	moment := time.Unix(epoch.Unix()+int64(math.Round(days*secondsPerDay)), 0).UTC()
	clock := "15:04"
	if p.seconds || moment.Second() != 0 {
		clock = time.TimeOnly
	}
	switch {
	case !p.date, days > 0 && days < 1: // some built-in formats are a date in Japan, and a time in China
		return moment.Format(clock)
	case p.hours:
		return moment.Format(time.DateOnly + " " + clock)
	default:
		return moment.Format(time.DateOnly)
	}
}

func (p clockPattern) duration(days float64, unit string) string {
	sign := ""
	if days < 0 {
		sign = "-"
	}
	milliseconds := int64(math.Round(math.Abs(days) * secondsPerDay * 1000))
	seconds := milliseconds / 1000
	part := strings.TrimRight(fmt.Sprintf(".%03d", milliseconds%1000), ".0")
	switch {
	case unit == "s":
		return fmt.Sprintf("%s%d%s", sign, seconds, part)
	case unit == "m":
		return fmt.Sprintf("%s%d:%02d%s", sign, seconds/60, seconds%60, part)
	case p.seconds || milliseconds%60_000 != 0:
		return fmt.Sprintf("%s%d:%02d:%02d%s", sign, seconds/3600, seconds/60%60, seconds%60, part)
	default:
		return fmt.Sprintf("%s%d:%02d", sign, seconds/3600, seconds/60%60)
	}
}
