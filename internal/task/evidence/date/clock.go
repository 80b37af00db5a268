package date

import (
	"strings"

	"winnow/internal/task/evidence/fold"
)

// clock is a time of day.
type clock struct {
	// minutes count from midnight, and offset is in minutes east of UTC.
	minutes, seconds, offset int
	hasSeconds, hasOffset    bool
}

// timeOfDay is one reading of a time in the text.
type timeOfDay struct {
	fold.Range
	clock
}

// half says which half of the day a time is in, if the text does.
type half uint8

const (
	unsaid half = iota
	morning
	afternoon
)

var (
	halvesAfter  = map[string]half{"am": morning, "a.m": morning, "pm": afternoon, "p.m": afternoon, "noon": afternoon, "midnight": morning}
	halvesBefore = fold.Vocabulary(map[half]string{morning: "午前 上午 凌晨 早上 오전", afternoon: "午後 下午 晚上 오후"})

	hourMarks, minuteMarks, secondMarks = marks("時 时 点 點 시"), marks("分 분"), marks("秒 초")
	// clockWords make a time of a bare hour, or of 14.30.
	clockWords = fold.Set("uhr uur h hrs hours o")
)

// readTime reads a time that begins with a numeral, and returns where it ends, or 0.
func (s *scanner) readTime(hour token) (end int) {
	if hour.digits > 2 || hour.n > 24 || hour.digits == 0 && s.text[hour.Start] < 0x80 {
		return 0
	}
	t, isCertain := s.readDigits(hour)
	h, size := halfAt(s.text[t.End:])
	if !isCertain && h == unsaid && !clockWords[fold.FirstWord(fold.CutSpace(s.text[t.End:]))] || t.minutes > 59 || t.seconds > 59 {
		return 0
	}
	t.End += size
	for word, said := range halvesBefore {
		if before := strings.TrimSuffix(s.text[:t.Start], " "); strings.HasSuffix(before, word) {
			h, t.Start = said, len(before)-len(word)
		}
	}
	s.readOffset(&t)
	add := func(hour int) {
		reading := t
		reading.minutes += 60 * hour
		s.times = append(s.times, reading)
	}
	switch {
	case h == unsaid || hour.n > 12:
		if add(hour.n % 24); hour.n < 12 && endsInAfternoon(s.text[t.End:]) {
			add(hour.n + 12)
		}
	case h == morning:
		add(hour.n % 12)
	default:
		add(hour.n%12 + 12)
	}
	return t.End
}

// readDigits reads the minutes and seconds after an hour. isCertain says that they can be nothing but a time.
func (s *scanner) readDigits(hour token) (t timeOfDay, isCertain bool) {
	t.Range = hour.Range
	if end, minute := s.marked(hour, hourMarks); end > 0 {
		if t.End = end; strings.HasPrefix(s.text[end:], "半") {
			t.End, t.minutes = end+len("半"), 30
		} else if end, second := s.marked(minute, minuteMarks); end > 0 {
			t.End, t.minutes = end, minute.n
			if end, _ := s.marked(second, secondMarks); end > 0 {
				t.End, t.seconds = end, second.n
			}
		}
		return t, true
	}
	for _, separator := range [...]string{":", "h", " h ", "."} {
		if rest, ok := strings.CutPrefix(s.text[hour.End:], separator); ok && fold.DigitsAt(rest, 0) == 2 {
			minute := s.tokenAt(hour.End + len(separator))
			t.End, t.minutes, isCertain = minute.End, minute.n, separator != "."
		}
	}
	if rest := s.text[t.End:]; isCertain && strings.HasPrefix(rest, ":") && fold.DigitsAt(rest, 1) == 2 {
		second := s.tokenAt(t.End + 1)
		if t.End, t.seconds = second.End, second.n; strings.HasPrefix(s.text[t.End:], ".") && fold.DigitsAt(s.text, t.End+1) > 0 {
			t.End += 1 + fold.DigitsAt(s.text, t.End+1)
		}
		t.hasSeconds = true
	}
	return t, isCertain
}

func halfAt(text string) (_ half, size int) {
	rest := fold.CutSpace(text)
	word := fold.FirstWord(rest)
	if strings.HasPrefix(rest[len(word):], ".m") {
		word += ".m"
	}
	if h := halvesAfter[word]; h != unsaid {
		return h, len(text) - len(rest) + len(word)
	}
	return unsaid, 0
}

// endsInAfternoon reports whether text is the rest of a range such as 2:00-4:00 pm.
func endsInAfternoon(text string) bool {
	rest := fold.CutSpace(text)
	if !strings.HasPrefix(rest, "-") && !strings.HasPrefix(rest, "to ") {
		return false
	}
	const longest = len("to 11:00 p.m")
	h, _ := halfAt(strings.TrimLeft(rest[:min(len(rest), longest)], "-to 0123456789:"))
	return h == afternoon
}

// readOffset reads Z, UTC, +02:00 or GMT+2. Without seconds before it, -11:00 is the end of a range.
func (s *scanner) readOffset(t *timeOfDay) {
	rest := fold.CutSpace(s.text[t.End:])
	word := fold.FirstWord(rest)
	if word == "z" || word == "utc" || word == "gmt" {
		rest, t.hasOffset = rest[len(word):], true
		t.End = len(s.text) - len(rest)
	}
	digits := fold.DigitsAt(rest, 1)
	if digits == 0 || digits > 4 || rest[0] != '+' && (rest[0] != '-' || !t.hasOffset && !t.hasSeconds) {
		return
	}
	n := s.tokenAt(len(s.text) - len(rest) + 1)
	offset, end := 60*n.n, n.End
	if digits > 2 {
		offset = 60*(n.n/100) + n.n%100
	} else if strings.HasPrefix(s.text[end:], ":") && fold.DigitsAt(s.text, end+1) == 2 {
		offset, end = offset+s.tokenAt(end+1).n, end+len(":00")
	}
	if strings.HasPrefix(s.text[end:], ":") { // 10:00:00-11:00:00
		return
	}
	if t.End, t.offset, t.hasOffset = end, offset, true; rest[0] == '-' {
		t.offset = -offset
	}
}
