// Package numeral writes the numbers of lists.
package numeral

import (
	"fmt"
	"strconv"
	"strings"
)

// maxNumeral is the largest number that is written in anything but digits, which bounds a numeral's length.
const maxNumeral = 3999

// Format writes a number in a format, by Word's name for it. An unknown format gives digits.
func Format(format string, n int) string {
	switch {
	case format == "none":
		return ""
	case format == "decimalZero":
		return fmt.Sprintf("%02d", n)
	case n < 1 || n > maxNumeral:
		return strconv.Itoa(n)
	}
	if letters := []rune(alphabets[format]); len(letters) > 0 { // z is followed by aa, bb and cc
		return strings.Repeat(string(letters[(n-1)%len(letters)]), (n-1)/len(letters)+1)
	}
	if signs := []rune(sequences[format]); n <= len(signs) {
		return string(signs[n-1])
	}
	if digits := []rune(digitSets[format]); len(digits) > 0 {
		return strings.Map(func(r rune) rune { return digits[r-'0'] }, strconv.Itoa(n))
	}
	if system, isCounted := countingSystems[format]; isCounted {
		return system.spell(n)
	}
	switch format {
	case "upperRoman":
		return roman(n)
	case "lowerRoman":
		return strings.ToLower(roman(n))
	case "ordinal":
		return ordinal(n)
	case "cardinalText":
		return inWords(n, cardinals, "y")
	case "ordinalText":
		return inWords(n, ordinals, "ieth")
	}
	return strconv.Itoa(n)
}

var alphabets = map[string]string{
	"lowerLetter":  "abcdefghijklmnopqrstuvwxyz",
	"upperLetter":  "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
	"russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя",
	"russianUpper": "АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ",
	"chicago":      "*†‡§",
}

// sequences are followed by digits when they run out.
var sequences = map[string]string{
	"decimalEnclosedCircle":        "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
	"decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
	"decimalEnclosedParen":         "⑴⑵⑶⑷⑸⑹⑺⑻⑼⑽⑾⑿⒀⒁⒂⒃⒄⒅⒆⒇",
	"decimalEnclosedFullstop":      "⒈⒉⒊⒋⒌⒍⒎⒏⒐⒑⒒⒓⒔⒕⒖⒗⒘⒙⒚⒛",
	"ideographEnclosedCircle":      "㈠㈡㈢㈣㈤㈥㈦㈧㈨㈩",
	"ideographTraditional":         "甲乙丙丁戊己庚辛壬癸",
	"ideographZodiac":              "子丑寅卯辰巳午未申酉戌亥",
	"aiueo":                        "ｱｲｳｴｵｶｷｸｹｺｻｼｽｾｿﾀﾁﾂﾃﾄﾅﾆﾇﾈﾉﾊﾋﾌﾍﾎﾏﾐﾑﾒﾓﾔﾕﾖﾗﾘﾙﾚﾛﾜｦﾝ",
	"aiueoFullWidth":               "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン",
	"iroha":                        "ｲﾛﾊﾆﾎﾍﾄﾁﾘﾇﾙｦﾜｶﾖﾀﾚｿﾂﾈﾅﾗﾑｳヰﾉｵｸﾔﾏｹﾌｺｴﾃｱｻｷﾕﾒﾐｼヱﾋﾓｾｽﾝ",
	"irohaFullWidth":               "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセスン",
	"ganada":                       "가나다라마바사아자차카타파하",
	"chosung":                      "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
	"arabicAlpha":                  "أبتثجحخدذرزسشصضطظعغفقكلمنهوي",
	"arabicAbjad":                  "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ",
	"hebrew1":                      "אבגדהוזחטי",
	"hebrew2":                      "אבגדהוזחטיכלמנסעפצקרשת",
	"thaiLetters":                  "กขคงจฉชซฌญฎฏฐฑฒณดตถทธนบปผฝพฟภมยรลวศษสหฬอฮ",
}

var digitSets = map[string]string{
	"decimalFullWidth":  "０１２３４５６７８９",
	"decimalFullWidth2": "０１２３４５６７８９",
	"ideographDigital":  "〇一二三四五六七八九",
	"taiwaneseDigital":  "○一二三四五六七八九",
	"koreanDigital":     "영일이삼사오육칠팔구",
	"thaiNumbers":       "๐๑๒๓๔๕๖๗๘๙",
	"hindiNumbers":      "०१२३४५६७८९",
}

// A counting system names each power of ten, as in 二十一.
type counting struct {
	digits, powers string
	zero           string // stands for a gap between digits, as in 一百零一
	omitsOneBelow  int    // a smaller number does not start with the digit one: 十一, not 一十一
}

var (
	chinese         = counting{"一二三四五六七八九", "十百千", "零", 20}
	countingSystems = map[string]counting{
		"chineseCounting":           chinese,
		"chineseCountingThousand":   chinese,
		"taiwaneseCounting":         chinese,
		"taiwaneseCountingThousand": chinese,
		"chineseLegalSimplified":    {"壹贰叁肆伍陆柒捌玖", "拾佰仟", "零", 0},
		"ideographLegalTraditional": {"壹貳參肆伍陸柒捌玖", "拾佰仟", "零", 0},
		"japaneseLegal":             {"壱弐参四伍六七八九", "拾百阡", "", 0},
		"japaneseCounting":          {"一二三四五六七八九", "十百千", "", maxNumeral + 1},
		"koreanCounting":            {"일이삼사오육칠팔구", "십백천", "", maxNumeral + 1},
	}
)

func (c counting) spell(n int) (numeral string) {
	digits, powers, decimal := []rune(c.digits), []rune(c.powers), strconv.Itoa(n)
	for i, digit := range decimal {
		if digit == '0' {
			continue
		}
		power := len(decimal) - 1 - i
		if i > 0 && decimal[i-1] == '0' {
			numeral += c.zero
		}
		if digit != '1' || power == 0 || n >= c.omitsOneBelow {
			numeral += string(digits[digit-'1'])
		}
		if power > 0 {
			numeral += string(powers[power-1])
		}
	}
	return numeral
}

func roman(n int) (numeral string) {
	values := []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1}
	for i, letters := range strings.Fields("M CM D CD C XC L XL X IX V IV I") {
		numeral += strings.Repeat(letters, n/values[i])
		n %= values[i]
	}
	return numeral
}

func ordinal(n int) string {
	if last := n % 10; last >= 1 && last <= 3 && n%100/10 != 1 {
		return strconv.Itoa(n) + []string{"st", "nd", "rd"}[last-1]
	}
	return strconv.Itoa(n) + "th"
}

var (
	cardinals = strings.Fields("One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve Thirteen Fourteen Fifteen Sixteen Seventeen Eighteen Nineteen")
	ordinals  = strings.Fields("First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth Eleventh Twelfth Thirteenth Fourteenth Fifteenth Sixteenth Seventeenth Eighteenth Nineteenth")
	tens      = strings.Fields("Twenty Thirty Forty Fifty Sixty Seventy Eighty Ninety")
)

// inWords writes a number below 100 in English. tensEnding takes the place of the y in a multiple of ten.
func inWords(n int, belowTwenty []string, tensEnding string) string {
	switch {
	case n < 20:
		return belowTwenty[n-1]
	case n >= 100:
		return strconv.Itoa(n)
	case n%10 == 0:
		return strings.TrimSuffix(tens[n/10-2], "y") + tensEnding
	}
	return tens[n/10-2] + "-" + strings.ToLower(belowTwenty[n%10-1])
}
