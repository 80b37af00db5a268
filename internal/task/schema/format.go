package schema

import (
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v5"
	"golang.org/x/net/idna"
)

// formats replaces the validator's checks that do not follow their RFCs.
// Its date, duration, ipv6, uuid and json-pointer do follow them.
var formats = map[string]func(string) bool{
	"time":                  isTime,
	"date-time":             isDateTime,
	"period":                isPeriod,
	"hostname":              isHostname,
	"email":                 isEmail,
	"ipv4":                  isIPv4,
	"ip-address":            isIPv4,
	"uri":                   uris.isAbsolute,
	"uri-reference":         uris.isReference,
	"uriref":                uris.isReference,
	"iri":                   iris.isAbsolute,
	"iri-reference":         iris.isReference,
	"uri-template":          uriTemplate.MatchString,
	"relative-json-pointer": relativePointer.MatchString,
	"regex":                 isRegex,
}

func assertFormats(compiler *jsonschema.Compiler) {
	compiler.AssertFormat = true
	for name, holds := range formats {
		compiler.Formats[name] = func(value any) bool {
			text, isString := value.(string)
			return !isString || holds(text)
		}
	}
}

// fullTime is that of RFC 3339, section 5.6.
var fullTime = regexp.MustCompile(`^([01]\d|2[0-3]):([0-5]\d):([0-5]\d|60)(?:\.\d+)?(?:[Zz]|([+-])([01]\d|2[0-3]):([0-5]\d))$`)

func isTime(text string) bool {
	parts := fullTime.FindStringSubmatch(text)
	if parts == nil || parts[3] != "60" {
		return parts != nil
	}
	minutes := func(sign, hour, minute string) int {
		h, _ := strconv.Atoi(sign + hour) // with Z they are empty, and count as 0
		m, _ := strconv.Atoi(sign + minute)
		return 60*h + m
	}
	// A leap second ends the last minute of a day in UTC.
	return (minutes("", parts[1], parts[2])-minutes(parts[4], parts[5], parts[6])+1)%(24*60) == 0
}

func isDateTime(text string) bool {
	at := strings.IndexAny(text, "Tt")
	return at > 0 && jsonschema.Formats["date"](text[:at]) && isTime(text[at+1:])
}

// isPeriod follows RFC 3339, appendix A.
func isPeriod(text string) bool {
	isDuration := jsonschema.Formats["duration"]
	start, end, _ := strings.Cut(text, "/")
	return isDateTime(start) && (isDateTime(end) || isDuration(end)) || isDuration(start) && isDateTime(end)
}

var hostLabel = regexp.MustCompile(`^[[:alnum:]](?:[[:alnum:]-]{0,61}[[:alnum:]])?$`)

// isHostname follows RFC 1123, section 2.1, and RFC 5891 for labels in Punycode.
func isHostname(text string) bool {
	if len(text) > 253 || isIPv4(text) {
		return false
	}
	for label := range strings.SplitSeq(text, ".") {
		if !hostLabel.MatchString(label) {
			return false
		}
		if label = strings.ToLower(label); strings.HasPrefix(label, "xn--") {
			if _, err := idna.Registration.ToUnicode(label); err != nil {
				return false
			}
		}
	}
	return true
}

const mailAtom = "[[:alnum:]!#$%&'*+/=?^_`{|}~-]+"

// mailbox is that of RFC 5321, section 4.1.2. Package net/mail reads headers, and so allows names and comments.
var mailbox = regexp.MustCompile(`^(` + mailAtom + `(?:\.` + mailAtom + `)*|"(?:[ !#-\[\]-~]|\\[ -~])*")@(?:\[((?i:IPv6:))?(.*)\]|(.*))$`)

func isEmail(text string) bool {
	parts := mailbox.FindStringSubmatch(text)
	switch {
	case parts == nil || len(text) > 254 || len(parts[1]) > 64:
		return false
	case parts[2] != "":
		return isIPv6(parts[3])
	default:
		return isIPv4(parts[3]) || isHostname(parts[4])
	}
}

func isIPv4(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && address.Is4()
}

func isIPv6(text string) bool { return jsonschema.Formats["ipv6"](text) }

// relativePointer is that of draft-bhutton-relative-json-pointer-00, which JSON Schema 2020-12 names.
var relativePointer = regexp.MustCompile(`^(?:0|[1-9]\d*)(?:[+-](?:0|[1-9]\d*))?(?:#|(?:/(?:[^/~]|~[01])*)*)$`)

func isRegex(text string) bool {
	_, err := regexp2.Compile(text, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		_, err = regexp2.Compile(text, regexp2.ECMAScript)
	}
	return err == nil
}
