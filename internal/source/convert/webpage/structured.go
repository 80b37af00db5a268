package webpage

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"winnow/internal/source/convert/draft"
)

// structuredData writes a page's JSON-LD, which often holds the values that a script would fill in.
func (w *writer) structuredData(document *html.Node) {
	room := 32 << 10 // it must not make a page too long
	w.Style = 0
	var written []string
	for n := range document.Descendants() {
		if n.DataAtom != atom.Script || n.FirstChild == nil || !strings.Contains(strings.ToLower(attribute(n, "type")), "ld+json") {
			continue
		}
		text := compact(n.FirstChild.Data)
		if text == "" || len(text) > room || slices.Contains(written, text) {
			continue
		}
		room, written = room-len(text), append(written, text)
		w.Separate(draft.ParagraphGap)
		w.Label("[Structured data]")
		w.Words(text)
	}
}

// compact writes JSON without its quotes and addresses. What is not valid is returned as it is.
func compact(script string) string {
	script = strings.Join(strings.Fields(script), " ") // many pages break lines inside strings
	if !json.Valid([]byte(script)) {
		return script
	}
	decoder := json.NewDecoder(strings.NewReader(script))
	decoder.UseNumber()
	return compactValue(decoder)
}

var (
	vocabulary = regexp.MustCompile(`^https?://schema\.org/`)
	address    = regexp.MustCompile(`^(https?:)?//\S*$`)
	// The keys and the kinds of object that only serve search engines, or repeat the page.
	noisyKeys  = []string{"@context", "@id", "image", "logo", "potentialAction", "mainEntityOfPage", "isPartOf", "articleBody"}
	noisyTypes = []string{"type: WebSite", "type: ImageObject", "type: SiteNavigationElement"}
)

// compactValue reads the next value of valid JSON, and returns "" if nothing in it is worth showing.
func compactValue(decoder *json.Decoder) string {
	token, _ := decoder.Token()
	if _, isNested := token.(json.Delim); !isNested {
		if text := vocabulary.ReplaceAllString(fmt.Sprint(token), ""); token != nil && !address.MatchString(text) {
			return html.UnescapeString(text)
		}
		return ""
	}
	var members []string
	for decoder.More() {
		key, label := "", ""
		if token == json.Delim('{') {
			key = compactValue(decoder)
			label = strings.TrimPrefix(key, "@") + ": "
		}
		if value := compactValue(decoder); value != "" && !slices.Contains(noisyKeys, key) {
			members = append(members, label+value)
		}
	}
	closing, _ := decoder.Token()
	if len(members) == 0 || slices.ContainsFunc(members, func(member string) bool { return slices.Contains(noisyTypes, member) }) {
		return ""
	}
	return fmt.Sprintf("%v%s%v", token, strings.Join(members, "; "), closing)
}
