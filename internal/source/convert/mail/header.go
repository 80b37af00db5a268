package mail

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"regexp"
	"strings"

	"github.com/jhillyerd/enmime/v2"
	"github.com/jhillyerd/enmime/v2/mediatype"

	"winnow/internal/source/convert/draft"
)

// headers writes those that a mail program shows.
func (r reader) headers(envelope *enmime.Envelope) error {
	flow, found := draft.NextParagraph(r.Draft), envelope.GetHeader("Content-Type") != ""
	for _, name := range []string{"From", "To", "Cc", "Bcc", "Reply-To", "Date", "Subject"} {
		values := envelope.Root.Header[name]
		if len(values) == 0 {
			continue
		}
		raw, _ := draft.Decode([]byte(strings.Join(values, ", ")), r.encoding) // what is not valid is listed below
		envelope.Root.Header.Set(name, joinWords(string(raw)))
		value := strings.ToValidUTF8(envelope.GetHeader(name), "\ufffd")
		if strings.Contains(value, "\ufffd") || encodedWord.MatchString(value) || raw == nil {
			r.NoteUnread(fmt.Sprintf("letters in the header %s: they are not valid in their encoding", name))
		}
		if flow.Label(name + ":"); name == "Subject" {
			flow.Words(value)
		} else {
			flow.Label(value)
		}
		flow.Separate(draft.LineGap)
		found = true
	}
	if !found {
		return errors.New("the file is not an e-mail: it has no sender, recipient, date or subject")
	}
	return flow.Err()
}

var (
	encodedWord  = regexp.MustCompile(`=\?([^?\s]+)(\?[bqBQ]\?[^?\s]*\?=)`)
	encodedWords = regexp.MustCompile(encodedWord.String() + `(\s*` + encodedWord.String() + `)*`)
)

// joinWords makes one of adjacent encoded words in the same charset, because mail programs split them even inside a character.
func joinWords(header string) string {
	toBytes := mime.WordDecoder{CharsetReader: func(_ string, word io.Reader) (io.Reader, error) { return word, nil }}
	return encodedWords.ReplaceAllStringFunc(header, func(run string) string {
		words := encodedWord.FindAllStringSubmatch(run, -1)
		var joined []byte
		for _, word := range words {
			piece, err := toBytes.Decode("=?bytes" + word[2])
			if err != nil || !strings.EqualFold(word[1], words[0][1]) {
				return run
			}
			joined = append(joined, piece...)
		}
		return asWord(words[0][1], joined)
	})
}

func asWord(charset string, text []byte) string {
	return "=?" + cmp.Or(misread[strings.ToLower(charset)], charset) + "?B?" + base64.StdEncoding.EncodeToString(text) + "?="
}

var extendedName = regexp.MustCompile(`(?i)(name(?:\*0)?\*="?)([\w-]+)'`)

// parseMediaType hands a file's name (RFC 2231) to the parser as an encoded word, since it would drop one that is not in UTF-8.
func parseMediaType(header string) (name string, parameters map[string]string, invalid []string, err error) {
	name, parameters, invalid, err = mediatype.ParseWithOptions(extendedName.ReplaceAllString(header, "${1}utf-8'"),
		mediatype.ParseOptions{StripMediaTypeInvalidCharacters: true})
	if declared := extendedName.FindStringSubmatch(header); declared != nil {
		for _, key := range []string{"name", "filename"} {
			if value := parameters[key]; value != "" {
				parameters[key] = asWord(declared[2], []byte(value))
			}
		}
	}
	return name, parameters, invalid, err
}
