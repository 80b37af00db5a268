package schema

import (
	"fmt"
	"regexp"
	"strings"
)

// Package net/url accepts many malformed addresses, so it cannot be used to check a format.

const percentEncoded = `%[[:xdigit:]]{2}`

const schemeSyntax = `[[:alpha:]][[:alnum:]+.-]*:`

var hasScheme = regexp.MustCompile(`^` + schemeSyntax)

// The characters that RFC 3987 adds to those of a URI, as the insides of classes. The private ones may stand only in a query.
var iriLetters = func() string {
	class := `\x{a0}-\x{d7ff}\x{f900}-\x{fdcf}\x{fdf0}-\x{ffef}\x{e1000}-\x{efffd}`
	for plane := 1; plane <= 13; plane++ {
		class += fmt.Sprintf(`\x{%x0000}-\x{%[1]xfffd}`, plane)
	}
	return class
}()

const iriPrivate = `\x{e000}-\x{f8ff}\x{f0000}-\x{ffffd}\x{100000}-\x{10fffd}`

// uriSyntax is the URI-reference of RFC 3986, appendix A. Its groups are the scheme, an IP literal, and a path that has no root.
type uriSyntax struct{ *regexp.Regexp }

var uris, iris = newURISyntax("", ""), newURISyntax(iriLetters, iriPrivate)

func newURISyntax(letters, private string) uriSyntax {
	// anyOf matches a character that is unreserved, a sub-delimiter, percent-encoded, or one of some more.
	anyOf := func(more string) string {
		return `(?:[[:alnum:]\-._~!$&'()*+,;=` + letters + more + `]|` + percentEncoded + `)`
	}
	var (
		authority = `//(?:` + anyOf(":") + `*@)?(?:(\[[^\]]*\])|` + anyOf("") + `*)(?::\d*)?`
		segments  = `(?:/` + anyOf(":@") + `*)*`
		path      = authority + segments + `|/(?:` + anyOf(":@") + `+` + segments + `)?|(` + anyOf(":@") + `+)` + segments
	)
	return uriSyntax{regexp.MustCompile(
		`^(` + schemeSyntax + `)?(?:` + path + `)?(?:\?` + anyOf(":@/?"+private) + `*)?(?:#` + anyOf(":@/?") + `*)?$`)}
}

var futureAddress = regexp.MustCompile(`^[Vv][[:xdigit:]]+\.[[:alnum:]\-._~!$&'()*+,;=:]+$`)

func (s uriSyntax) isReference(text string) bool {
	parts := s.FindStringSubmatch(text)
	if parts == nil {
		return false
	}
	scheme, literal, firstSegment := parts[1], parts[2], parts[3]
	if literal != "" {
		address := literal[1 : len(literal)-1]
		return isIPv6(address) || futureAddress.MatchString(address)
	}
	return scheme != "" || !strings.Contains(firstSegment, ":")
}

func (s uriSyntax) isAbsolute(text string) bool {
	return hasScheme.MatchString(text) && s.isReference(text)
}

// uriTemplate is that of RFC 6570, section 2, with the apostrophe that its errata allow.
var uriTemplate = func() *regexp.Regexp {
	const (
		character = `(?:\w|` + percentEncoded + `)`
		variable  = character + `(?:\.?` + character + `)*(?::[1-9]\d{0,3}|\*)?`
	)
	literal := `[!#$&-;=?-\[\]_a-z~` + iriLetters + iriPrivate + `]|` + percentEncoded
	return regexp.MustCompile(`^(?:` + literal + `|\{[+#./;?&=,!@|]?` + variable + `(?:,` + variable + `)*\})*$`)
}()
