package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
)

// A placeholder is the place of an argument in a URL, as in https://shop.example/items/{sku}.
var placeholder = regexp.MustCompile(`\{([^{}/?&=#]+)\}`)

// Placeholders checks a URL, and lists the arguments that it has placeholders for. None may be in
// its host. The errors never repeat the URL, which may hold a key.
func Placeholders(address string) (names []string, err error) {
	one, err := url.Parse(placeholder.ReplaceAllString(address, "1"))
	if err != nil || one.Host == "" || one.Scheme != "http" && one.Scheme != "https" {
		return nil, errors.New("must be a URL that starts with http:// or https://")
	}
	other, err := url.Parse(placeholder.ReplaceAllString(address, "2"))
	if err != nil || one.Host != other.Host || one.User.String() != other.User.String() || one.Fragment != other.Fragment {
		return nil, errors.New("an argument may stand in the path or the query only: a model never chooses the host")
	}
	for _, match := range placeholder.FindAllStringSubmatch(address, -1) {
		names = append(names, match[1])
	}
	return names, nil
}

// fillURL escapes arguments into their placeholders. With restInQuery, it adds the others to the query.
func fillURL(address string, arguments json.RawMessage, restInQuery bool) (string, error) {
	var (
		members = jsonvalue.Members(arguments)
		used    []string
		fault   error
	)
	put := func(text string, escape func(string) string) string {
		return placeholder.ReplaceAllStringFunc(text, func(place string) string {
			used = append(used, place[1:len(place)-1])
			return escape(jsonvalue.Text(jsonvalue.Find(members, used[len(used)-1])))
		})
	}
	address, _, _ = strings.Cut(address, "#")
	path, query, _ := strings.Cut(address, "?")
	path = put(path, func(value string) string {
		// Escaping does not make these safe, and some servers decode a slash before they resolve the path.
		if value == "" || slices.ContainsFunc(strings.FieldsFunc(value, isSlash), isDots) {
			fault = fmt.Errorf("%s cannot be %q, since it is part of a path", used[len(used)-1], value)
		}
		return url.PathEscape(value)
	})
	pairs := []string{put(query, url.QueryEscape)}
	fixed, _ := url.ParseQuery(pairs[0])

	for _, m := range members {
		if !restInQuery || slices.Contains(used, m.Name) || jsonvalue.KindOf(m.Value) == jsonvalue.Null {
			continue
		}
		if fixed.Has(m.Name) {
			return "", fmt.Errorf("%q is not an argument that can be given", m.Name)
		}
		values := []json.RawMessage{m.Value}
		if jsonvalue.KindOf(m.Value) == jsonvalue.Array {
			values = jsonvalue.Items(m.Value)
		}
		for _, value := range values {
			pairs = append(pairs, url.QueryEscape(m.Name)+"="+url.QueryEscape(jsonvalue.Text(value)))
		}
	}
	return strings.TrimSuffix(path+"?"+strings.TrimPrefix(strings.Join(pairs, "&"), "&"), "?"), fault
}

func isSlash(r rune) bool { return r == '/' || r == '\\' }

func isDots(segment string) bool { return segment == "." || segment == ".." }
