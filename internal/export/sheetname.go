package export

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"
)

// A sheetName is that of a table's first sheet. Rows that do not fit continue in sheets that are numbered from 2.
type sheetName string

const recordsSheet sheetName = "documents"

// stem leaves room for a sheet's number.
func (n sheetName) stem() string { return clip(string(n), stemLength) }

const stemLength = excelize.MaxSheetNameLength - len(" 999")

func (n sheetName) numbered(number int) string {
	if number == 1 {
		return string(n)
	}
	return n.stem() + " " + strconv.Itoa(number)
}

var sheetNumber = regexp.MustCompile(` (\d+)$`)

// covers reports whether a sheet is one of the table's.
func (n sheetName) covers(sheet string) bool {
	return strings.EqualFold(sheet, string(n)) || sheetNumber.MatchString(sheet) && strings.EqualFold(sheetNumber.ReplaceAllString(sheet, ""), n.stem())
}

// sheetNames gives each list a name that spreadsheets allow, and that no other sheet has in any case.
func sheetNames(lists []*List) (names []sheetName) {
	key := func(n sheetName) string { return strings.ToLower(strings.ToUpper(n.stem())) }
	taken := map[string]bool{"": true, string(recordsSheet): true, choicesSheet: true, "history": true} // the last is Excel's own
	for _, list := range lists {
		legal := strings.Map(func(r rune) rune {
			if !unicode.IsPrint(r) || strings.ContainsRune(`:\/?*[]'`, r) {
				return '_'
			}
			return r
		}, list.Name)
		name := sheetName(sheetNumber.ReplaceAllString(clip(legal, excelize.MaxSheetNameLength), "_$1"))
		for n := 2; taken[key(name)]; n++ {
			suffix := "_" + strconv.Itoa(n)
			name = sheetName(clip(legal, stemLength-len(suffix)) + suffix)
		}
		taken[key(name)], names = true, append(names, name)
	}
	return names
}

// clip shortens a name to a length in UTF-16.
func clip(name string, units int) string {
	for at, r := range name {
		if units -= utf16.RuneLen(r); units < 0 {
			return name[:at]
		}
	}
	return name
}
