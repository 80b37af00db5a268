package task

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"winnow/internal/content"
)

// stampLength is the most characters that a scanner or a registry is taken to print on a scan.
const stampLength = 100

// ErrNoModelSeesImages is why a document that needs images is rejected.
var ErrNoModelSeesImages = errors.New("no model of the task sees images; give one that does `images: true`, and replay")

// CheckScans refuses a document with a scan that no model will be sent. A task
// that has asked for text alone goes without its scans, if there is any other text.
func (v *Version) CheckScans(doc *Document) error {
	var scans []string
	for _, p := range doc.Pictures {
		if !p.Optional && !p.IsDrawn() {
			scans = append(scans, p.Unread)
		}
	}
	switch {
	case scans == nil:
		return nil
	case v.Pages != content.TextPages:
		return fmt.Errorf("%s, and %w", scans[0], ErrNoModelSeesImages)
	case utf8.RuneCountInString(strings.Join(strings.Fields(doc.Text), "")) <= stampLength*len(scans):
		return fmt.Errorf("%s, and the task has `pages: text`", scans[0])
	default:
		return nil
	}
}
