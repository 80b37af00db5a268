package export

import (
	"fmt"
	"strings"
	"unicode"
)

// The words that people type, and that spreadsheets write for a truth value or a check box.
// A drawn cross is in neither list, since it means yes to some people and no to others.
var (
	approving = setOf(strings.Fields(`x yes y true 1 1.0 1,0 ok okay approve approved ✓ ✔ ☑ ✅ 🗸 🗹 √ 👍
		ja j wahr waar sant oui vrai sí si sì sim vero verdadero verdadeiro tak prawda да х истина 是 はい`))
	withholding = setOf(strings.Fields(`no n false 0 0.0 0,0 - – ☐
		nein nee nej nei falsch onwaar falskt non faux não nao falso nie fałsz нет ложь 否 いいえ`))
)

// parseApproval reads a cell of the column approve.
func parseApproval(cell string) (approved bool, err error) {
	word := strings.TrimFunc(strings.ToLower(Unescape(cell)), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Variation_Selector)
	})
	bare := strings.TrimRight(word, ".!")
	if word != "" && !approving[bare] && !withholding[bare] {
		return false, fmt.Errorf("expected yes or x to approve the row, or no, or nothing; found %.40q", cell)
	}
	return approving[bare], nil
}
