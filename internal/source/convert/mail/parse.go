package mail

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/jhillyerd/enmime/v2"

	"winnow/internal/source/convert/limit"
)

const maxParts = 1000

// parse returns a message whose text parts are converted to UTF-8.
func parse(data []byte, encoding string) (*enmime.Envelope, error) {
	if data = bytes.TrimLeft(data, "\r\n"); !bytes.Contains(data, []byte("\n")) { // the parser knows no lines that end in CR alone
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	if bytes.HasPrefix(data, []byte("From ")) { // the separator of a mailbox
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	envelope, err := newParser(encoding).ReadEnvelope(bytes.NewReader(data))
	if _, tooMany := errors.AsType[*enmime.TooManyPartsError](err); tooMany {
		return nil, limit.Errorf("the e-mail has more than the limit of %d parts", maxParts)
	} else if err != nil {
		return nil, fmt.Errorf("the file is not an e-mail, or is damaged: %.200s", strings.ToValidUTF8(err.Error(), ""))
	}
	return envelope, nil
}

// misread has the labels under which the parser gives other letters than a mail program shows, and what to tell it instead.
var misread = map[string]string{
	"iso-8859-1":        "windows-1252", // which has the euro sign
	"unicode-1-1-utf-7": "utf-7",
}

// newParser returns a parser that takes text of no declared charset to be in encoding, or UTF-8.
// Its own guess is turned off: it takes an English letter in UTF-8 with one € for Windows-1252.
func newParser(encoding string) *enmime.Parser {
	return enmime.NewParser(
		enmime.MaxMIMEParts(maxParts), enmime.DisableTextConversion(true), enmime.DisableCharacterDetection(true),
		enmime.SetCustomParseMediaType(func(header string) (string, map[string]string, []string, error) {
			name, parameters, invalid, err := parseMediaType(header)
			if parameters != nil && strings.HasPrefix(name, "text/") {
				switch label := strings.ToLower(parameters["charset"]); label {
				case "", "us-ascii": // which it gives to a message with no Content-Type
					parameters["charset"] = cmp.Or(encoding, "utf-8")
				case "utf-16": // passed on as it is, since the parser ignores the byte-order mark
					parameters["charset"] = "utf-8"
				default:
					parameters["charset"] = cmp.Or(misread[label], label)
				}
			}
			return name, parameters, invalid, err
		}),
	)
}
