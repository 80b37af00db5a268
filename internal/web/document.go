package web

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"winnow/internal/app"
	"winnow/internal/content"
	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
	"winnow/internal/source/convert/raster"
	"winnow/internal/task/evidence"
)

// documentView is the pane that {{template "document" .}} puts beside a record. The server
// renders the text. The browser adds the pages and the marks, which change as the visitor works.
type documentView struct {
	Story *app.Story
	// HasPages says that the original can be drawn, and HasText that the model got some text.
	HasPages, HasText bool
	Blocks            []block
	// Meta is what was submitted with the document.
	Meta []labelled
	// Download, Pages and Page are addresses of the original, or are empty. Evidence looks for the values that are being typed.
	Download, Pages, Page, Evidence string
	// Script is for static/document.js.
	Script documentData
}

type labelled struct{ Label, Text string }

// location is where a document has a value, with the value's name in the form.
type location struct {
	Label string `json:"label"`
	evidence.Location
}

func (s *server) locate(ctx context.Context, f frame, story *app.Story, record json.RawMessage) []location {
	labels := labelsOf(f.schemaOf(ctx, story), record)
	return lists.Map(s.Project.Locate(ctx, story, record), func(l evidence.Location) location {
		return location{cmp.Or(labels[l.Path], l.Path), l}
	})
}

type documentData struct {
	Locations []location `json:"locations"`
	// Scans are the pages that show more than their text. HasPictures says the same of a document with no pages.
	Scans       []int `json:"scans"`
	HasPictures bool  `json:"hasPictures"`
}

// newDocumentView shows a story's document, with marks at some locations.
func newDocumentView(here place, story *app.Story, locations []location) documentView {
	v := documentView{Story: story, HasPages: app.HasPages(story), Script: documentData{Locations: locations}}
	for _, m := range jsonvalue.Members(story.Meta) {
		v.Meta = append(v.Meta, labelled{m.Name, jsonvalue.Text(m.Value)})
	}
	if story.IsPruned {
		return v
	}
	here = here.Whole().At(story.ID)
	digest := hex.EncodeToString(story.Digest)
	if story.MediaType != "" {
		v.Download = here.URL("original", hashParameter, digest)
	}
	if v.HasText = strings.TrimSpace(story.Document) != ""; v.HasText {
		v.Evidence = here.URL("evidence", hashParameter, hashOf([]byte(story.Document)))
	}

	pictures := story.Submitted().Pictures
	if v.HasPages {
		v.Pages, v.Page = here.URL("pages", hashParameter, digest), here.URL("page", hashParameter, digest)
		v.Script.Scans, v.Blocks = scannedPages(pictures), textBlocks(story.Document, nil, false)
	} else {
		v.Script.HasPictures = len(pictures) > 0
		v.Blocks = textBlocks(story.Document, pictureViews(here, story.Document, pictures), story.MediaType != "")
	}
	return v
}

// IsLong says that the browser should lay out only the text that is in view.
func (v documentView) IsLong() bool { return len(v.Story.Document) > 10*pieceBytes }

func scannedPages(pictures []content.Picture) (pages []int) {
	for _, p := range pictures {
		if n := p.Page(); n > 0 && p.Unread != "" {
			pages = append(pages, n)
		}
	}
	return pages
}

// pictureView is a picture that stands in a text.
type pictureView struct {
	Name, URL     string
	Width, Height int
	// at is its place in the text, in bytes.
	at int
}

func pictureViews(here place, text string, pictures []content.Picture) (views []pictureView) {
	for _, p := range pictures {
		if !p.IsDrawn() {
			continue
		}
		n, size := strconv.Itoa(len(views)+1), raster.Size(p.Data)
		view := pictureView{p.Name, here.URL("image", "n", n, hashParameter, hashOf(p.Data)), size.X, size.Y, p.At}
		if p.Name == "" { // it was submitted beside the text
			view.Name, view.at = "image "+n, len(text)
		}
		views = append(views, view)
	}
	return views
}

// evidence answers each pause in the typing with the places of the values as they now are.
func (s *server) evidence(w http.ResponseWriter, r *http.Request, f frame) error {
	story, err := s.story(r.Context(), f.Here)
	if err != nil {
		return err
	}
	if r.Form.Get(hashParameter) != hashOf([]byte(story.Document)) {
		return fmt.Errorf("the document has changed, so the text that was shown is %w", app.ErrNotFound)
	}
	e, err := s.postedEditor(r.Context(), f, story, r.PostForm)
	if err != nil {
		return err
	}
	record := json.RawMessage(strings.TrimSpace(e.Text))
	if !json.Valid(record) {
		return app.Invalidf("the record is not JSON")
	}
	sendJSON(w, http.StatusOK, s.locate(r.Context(), f, story, record))
	return nil
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (d documentData) String() string {
	text, _ := json.Marshal(d) // it has only strings and numbers
	return string(text)
}
