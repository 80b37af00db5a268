// Package webpage reads HTML as a browser would show it, without running or fetching anything.
package webpage

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/limit"
)

// Files returns the picture that came with a page under some address, and its file's name, or nil.
type Files func(address string) (data []byte, name string)

// Read is the [draft.Reader] of HTML.
func Read(ctx context.Context, d *draft.Draft, data []byte, encoding string) error {
	return Files(func(string) ([]byte, string) { return nil, "" }).Read(ctx, d, data, encoding)
}

// Read is the [draft.Reader] of HTML that comes with its pictures.
func (files Files) Read(ctx context.Context, d *draft.Draft, data []byte, encoding string) error {
	ctx, stop := context.WithTimeoutCause(ctx, limit.Time, fmt.Errorf("the page was not read within %s", limit.Time))
	defer stop()
	if encoding == "" {
		encoding = declaredEncoding(data)
	}
	text, err := draft.Decode(data, encoding)
	if err != nil {
		return err
	}
	if err := checkTreeSize(text); err != nil {
		return err
	}
	document, err := html.ParseWithOptions(bytes.NewReader(text), html.ParseOptionEnableScripting(false))
	if err != nil {
		return fmt.Errorf("the page cannot be parsed: %w", err)
	}
	root, err := boxesOf(ctx, document)
	if err != nil {
		return err
	}
	page := writer{Flow: draft.NewFlow(d), files: files, unwritten: root.length}
	page.children(root)
	page.structuredData(document)
	return page.Err()
}

// declaration matches a comment, or else a meta tag or an XML declaration with the name of an encoding.
// Package html/charset knows neither the latter nor a tag after the first 1,024 bytes, which browsers obey.
var declaration = regexp.MustCompile(`(?is)<!--.*?-->|<(?:meta\s[^>]*charset|\?xml\s[^>]*encoding)\s*=\s*["']?([\w.:-]+)`)

// declaredEncoding returns "" for UTF-8, also if the page was saved again and kept an old declaration.
func declaredEncoding(page []byte) string {
	const longestHead = 64 << 10
	if utf8.Valid(page) && !bytes.Contains(page, []byte("\x1b$")) { // ISO-2022-JP is ASCII with such escapes
		return ""
	}
	for _, match := range declaration.FindAllSubmatch(page[:min(len(page), longestHead)], -1) {
		if match[1] != nil {
			return string(match[1])
		}
	}
	return ""
}

// checkTreeSize bounds the parser's memory. After any tag, it may copy every formatting element that was left open.
func checkTreeSize(page []byte) error {
	const maxElements, maxDepth = 3_000_000, 512
	formatting := []atom.Atom{atom.A, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I,
		atom.Nobr, atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U}
	tokens := html.NewTokenizer(bytes.NewReader(page))
	open := make([]int, len(formatting))
	elements, allOpen := 0, 0
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind == html.TextToken {
			continue
		}
		name, _ := tokens.TagName()
		switch i := slices.Index(formatting, atom.Lookup(name)); {
		case i >= 0 && kind != html.EndTagToken:
			open[i], allOpen = open[i]+1, allOpen+1
		case i >= 0 && open[i] > 0:
			open[i], allOpen = open[i]-1, allOpen-1
		}
		if elements += 1 + min(allOpen, maxDepth); elements > maxElements {
			return limit.Errorf("the page has more than the limit of %d million tags", maxElements/1_000_000)
		}
	}
	return nil
}
