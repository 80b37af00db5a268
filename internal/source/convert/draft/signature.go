package draft

import (
	"bytes"
	"regexp"
)

var (
	signOff = regexp.MustCompile(`(?im)\n[| ]*(--|(\pL+ ){0,3}(regards|wishes|sincerely|faithfully|truly|grü(ß|ss)en?|gruß|cordialement|salutations|` +
		`saludos?|atentamente|saluti|groet(en)?|hilsen|hälsningar|cumprimentos|atenciosamente)|best|cheers|(many )?thanks|thank you)([,.!]?[ |]*$|, \pL+( \pL+)?$)`)
	// earlierMessage starts a message that is quoted or forwarded.
	earlierMessage = regexp.MustCompile(`(?im)^[> ]*(from|von|de|da|van) ?:|(wrote|schrieb.*|écrit ?|escribió):$`)
	// pointer is how a writer says that a picture has something to read.
	pointer = regexp.MustCompile(`(?i)[:：]\s*$|screen ?shot|snip|bildschirmfoto|capture|截图|スクリーンショット`)
)

// tail returns at most so many bytes from the end of the text.
func (d *Draft) tail(length int) []byte { return d.text.Bytes()[max(d.Len()-length, 0):] }

// IsSignedOff reports whether the text ends in a signature, which follows a line such as "Kind regards".
func (d *Draft) IsSignedOff() bool {
	const longestSignature = 1500 // with a legal notice
	tail := d.tail(longestSignature)
	all := signOff.FindAllIndex(tail, -1)
	return all != nil && !earlierMessage.Match(tail[all[len(all)-1][1]:])
}

// introduces reports whether the last line ends in a colon, or speaks of a screenshot.
func (d *Draft) introduces() bool {
	const longestSentence = 120
	tail := d.tail(longestSentence)
	return pointer.Match(tail[bytes.LastIndexByte(tail, '\n')+1:])
}
