package schema

import (
	"strings"
	"testing"
)

// wantStrings checks which strings a field's schema accepts.
func wantStrings(t *testing.T, keyword, value string, good, bad []string) {
	t.Helper()
	s := mustCompile(t, `{"properties":{"a":{`+quote(keyword)+`:`+quote(value)+`}}}`, nil)
	for want, texts := range map[bool][]string{true: good, false: bad} {
		for _, text := range texts {
			if violations, _ := s.Validate(map[string]any{"a": text}, 1); (violations == nil) != want {
				t.Errorf("%s %s on %q: %v", keyword, value, text, violations)
			}
		}
	}
}

func TestFormats(t *testing.T) {
	type texts = []string
	label := strings.Repeat("a", 63)
	tests := []struct {
		format    string
		good, bad texts
	}{
		{"date", texts{"2024-02-29", "0001-01-01"}, texts{"2023-02-29", "2024-1-01", "+024-01-01", "2024-01-01 ", "２０２４-01-01", "20240101"}},
		{
			"time", texts{"14:30:00Z", "14:30:00.123z", "00:00:00-00:00", "23:59:60Z", "15:59:60-08:00", "00:29:60+00:30", "23:29:60-00:30"},
			texts{"+1:00:00Z", "01:-0:00Z", "01:00:00++1:00", "14:30:00", "24:00:00Z", "22:59:60Z", "23:59:60+01:00", "14:30:00,5Z", "14:30:00Z\n"},
		},
		{"date-time", texts{"2024-01-31T14:30:00Z", "2024-01-31t14:30:00.5+05:30"}, texts{"2024-01-31T+1:00:00Z", "2024-01-31 14:30:00Z", "2024-02-30T00:00:00Z", "T"}},
		{"duration", texts{"P3DT4H", "P2W", "PT0S", "P1Y2M"}, texts{"P", "PT", "P1DT", "P1H", "P1W2D", "PT1.5H", "-P1D", "P2D1Y", "PT1H30S", "P٢D"}},
		{"period", texts{"2024-01-31T00:00:00Z/P1D", "P1D/2024-01-31T00:00:00Z"}, texts{"P1D/P1D", "2024-01-31T+1:00:00Z/P1D", "P1D"}},
		{
			"hostname", texts{"example.com", "3com.net", "a", label + ".b", "xn--bcher-kva.example", "r3---sn.example"},
			texts{"", "a.-b.com", "a-.com", "a..b", "example.com.", "a_b.com", "bücher.de", "a" + label, "192.0.2.1", "xn--x.com", strings.Repeat(label+".", 4) + "a"},
		},
		{
			"email", texts{"a@example.com", "o'neil+x@a.b", `"a b@c"@example.com`, "a@[192.0.2.1]", "a@[IPv6:2001:db8::1]"},
			texts{
				"a", "@a.b", " a@b.c", "a @b.c", "a@b.c.", "a..b@c.d", ".a@b.c", "A <a@b.c>", "a@b.-c.d", "any thing@[192.0.2.1]",
				"@[192.0.2.1]", "a@[192.0.2.300]", "é@b.c", "a@b.c,d@e.f", "mailto:a@b.c", "aa" + label + "@b.c",
			},
		},
		{"ipv4", texts{"192.0.2.1", "0.0.0.0"}, texts{"+1.2.3.4", "1.2.3.-0", "1.2.3.00", "010.0.0.1", "1.2.3", "256.1.1.1", "::ffff:1.2.3.4"}},
		{"ipv6", texts{"::", "2001:db8::1", "::ffff:192.0.2.1"}, texts{"192.0.2.1", "fe80::1%eth0", "1::2::3", "00001::", "[::1]", "::1/64"}},
		{"uuid", texts{"2eb8aa08-AA98-11ea-b4aa-73b441d16380"}, texts{"2eb8aa08aa9811eab4aa73b441d16380", "{2eb8aa08-aa98-11ea-b4aa-73b441d16380}"}},
		{
			"uri", texts{
				"https://u:p@example.com:8080/a%20b;c?d=e/f#g?", "mailto:a@b.c", "urn:isbn:0451450523", "file:///etc", "http://[2001:db8::1]:80",
				"http://[v1.a]/", "http://ex%41mple.com", "about:",
			},
			texts{
				"Note: see the website", "www.example.com", "//example.com", "https://example.com/a b", "https://example.com/?q=a b", `C:\docs`, "",
				"https://example.com/Köln", "https://a/?%", "https://a/#b#c", "https://a/<b>", "http://a:b/", "http://[::g]/", "http://[]/", "http://2001:db8::1/",
			},
		},
		{"uri-reference", texts{"", "../a?b", "//example.com", "#top", "./a:b", "a:b"}, texts{"see the website", "1:b", `a\b`, "é", "%zz"}},
		{"iri", texts{"https://bücher.example/联想?😀#é", "a:?\ue000"}, texts{"Note: voilà", "/é", "a:\ue000", "a:\uffff"}},
		{"iri-reference", texts{"/é", "é"}, texts{"é é", `\é`}},
		{"uri-template", texts{"https://{host}/a{/b*}{?c,d.e:3}", "{+x}é"}, texts{"/{a", "/a}", "/{}", "/{a b}", "/{a:0}", "a b", "?q={a{b}}"}},
		{"json-pointer", texts{"", "/", "/a~0b/~1/ "}, texts{"a", "#/a", "/~", "/~2"}},
		{"relative-json-pointer", texts{"0", "1/a", "10#", "0-1/a"}, texts{"", "/a", "01", "-1", "0##", "1/~"}},
		{"regex", texts{`^(?!a)(b)\1$`, `\u00e9`, `[^]`, `\p{L}`, `a\_`}, texts{`(a`, `a**`, `[b-a]`, `(?P<n>a)`}},
	}
	for _, tt := range tests {
		wantStrings(t, "format", tt.format, tt.good, tt.bad)
	}
}
