package convert

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/textproto"
	"path"
	"slices"
	"strings"
)

// A mailPart is one MIME part, with its transfer encoding undone.
type mailPart struct {
	mediaType, charset, boundary string
	name                         string
	attached, inline             bool
	data                         []byte
	damage                       error // why data is not whole
}

func readPart(header textproto.MIMEHeader, body io.Reader) (mailPart, error) {
	mediaType, parameters := parseHeader(header.Get("Content-Type"))
	disposition, details := parseHeader(header.Get("Content-Disposition"))
	p := mailPart{
		mediaType: cmp.Or(mediaType, "text/plain"), charset: parameters["charset"], boundary: parameters["boundary"],
		attached: disposition == "attachment",
		inline:   disposition == "inline" || disposition == "" && header.Get("Content-Id") != "",
	}
	if strings.EqualFold(p.charset, "us-ascii") {
		p.charset = "" // said of much that is not, and true of nothing that UTF-8 would misread
	}
	name := cmp.Or(details["filename"], parameters["name"])
	decoded, _ := decodeHeader(name, "") // the content matters more than its name
	p.name = cmp.Or(decoded, strings.ToValidUTF8(name, "\ufffd"))

	raw, err := io.ReadAll(body)
	if err != nil {
		return p, cutShort(err)
	}
	switch strings.ToLower(header.Get("Content-Transfer-Encoding")) {
	case "base64":
		p.data, err = base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(slices.DeleteFunc(raw, isSpace), "="))
	case "quoted-printable":
		p.data, err = io.ReadAll(quotedprintable.NewReader(bytes.NewReader(raw)))
	default:
		p.data = raw
	}
	if err != nil {
		p.damage = fmt.Errorf("its content is damaged: %w", err)
	}
	return p, nil
}

func isSpace(b byte) bool { return b <= ' ' }

// parseHeader splits a header such as Content-Type. Mail programs often leave
// out the quotes that a parameter needs, so one that is malformed is taken as it stands.
func parseHeader(value string) (string, map[string]string) {
	if name, parameters, err := mime.ParseMediaType(value); err == nil {
		return name, parameters
	}
	name, rest, _ := strings.Cut(value, ";")
	parameters := map[string]string{}
	for parameter := range strings.SplitSeq(rest, ";") {
		key, value, _ := strings.Cut(parameter, "=")
		parameters[strings.ToLower(strings.TrimSpace(key))] = strings.Trim(value, ` "`)
	}
	return strings.ToLower(strings.TrimSpace(name)), parameters
}

func (p mailPart) split() (parts []mailPart, err error) {
	const maxParts = 1000
	reader := multipart.NewReader(bytes.NewReader(p.data), p.boundary)
	for len(parts) <= maxParts {
		next, err := reader.NextRawPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF means that the last boundary is missing
			return parts, nil
		} else if err != nil {
			return nil, cutShort(err)
		}
		part, err := readPart(next.Header, next)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return nil, tooLong("the e-mail has more than the limit of %d parts", maxParts)
}

func cutShort(err error) error { return fmt.Errorf("the e-mail is damaged or cut short: %w", err) }

func (p mailPart) isBody() bool {
	return !p.attached && p.name == "" && (p.mediaType == "text/plain" || p.mediaType == HTML)
}

// isRich reports whether a version of the body is HTML, alone or with its pictures.
func (p mailPart) isRich() bool {
	return (p.mediaType == HTML || strings.HasPrefix(p.mediaType, "multipart/")) && len(bytes.TrimSpace(p.data)) > 0
}

func (p mailPart) hasExtension(extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(p.name)))
}

// decodeHeader reads words such as =?gb2312?B?…?=, and takes the rest to be in charset.
func decodeHeader(value, charset string) (string, error) {
	plain, err := decode([]byte(value), charset)
	if err != nil {
		return "", err
	}
	words := mime.WordDecoder{CharsetReader: func(charset string, word io.Reader) (io.Reader, error) {
		data, readErr := io.ReadAll(word)
		text, err := decode(data, charset)
		return bytes.NewReader(text), errors.Join(readErr, err)
	}}
	text, err := words.DecodeHeader(string(plain))
	return strings.ToValidUTF8(text, "\ufffd"), err
}
