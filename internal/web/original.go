package web

import (
	"mime"
	"net/http"
	"path"
	"slices"
	"strconv"

	"winnow/internal/llm"
	"winnow/internal/task/evidence"
)

// maxPages bounds the pages of one document that the server may have to draw for one view.
const maxPages = 30

// pageView is a page of a PDF, with the boxes of the values that are printed on it.
type pageView struct {
	N     int
	URL   string
	Boxes []boxView
}

// boxView is in fractions of its page.
type boxView struct {
	Path                string
	X, Y, Width, Height float32
}

// pageViews lists every page of a short document. Of a long one it lists the first, and those that have evidence.
func pageViews(here place, pages int, spans []evidence.Span) (views []pageView) {
	boxes := map[int][]boxView{}
	for _, span := range spans {
		if b := span.Box; b != nil {
			boxes[span.Page] = append(boxes[span.Page], boxView{span.Path, b[0], b[1], b[2] - b[0], b[3] - b[1]})
		}
	}
	for n := 1; n <= pages && len(views) < maxPages; n++ {
		if pages <= maxPages || n == 1 || boxes[n] != nil {
			views = append(views, pageView{n, here.URL("page", "n", strconv.Itoa(n)), boxes[n]})
		}
	}
	return views
}

// ImageURLs lists where the document's images are served.
func (v jobView) ImageURLs() []string {
	urls := make([]string, len(v.Story.Images))
	for i := range urls {
		urls[i] = v.Here.Whole().At(v.Story.ID).URL("image", "n", strconv.Itoa(i+1))
	}
	return urls
}

// Any other type, such as SVG, could hold a script.
var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

func (s *server) image(w http.ResponseWriter, r *http.Request, f frame) error {
	n, _ := strconv.Atoi(r.Form.Get("n"))
	image, err := s.Project.Image(r.Context(), f.Batch, f.Here.ID, n)
	if err == nil {
		writeImage(w, image)
	}
	return err
}

func (s *server) page(w http.ResponseWriter, r *http.Request, f frame) error {
	story, err := s.story(r.Context(), f.Here)
	if err != nil {
		return err
	}
	n, _ := strconv.Atoi(r.Form.Get("n"))
	image, err := s.Project.Page(r.Context(), story, n)
	if err == nil {
		writeImage(w, image)
	}
	return err
}

// original is only ever a download, since a page or an e-mail could hold a script.
func (s *server) original(w http.ResponseWriter, r *http.Request, f frame) error {
	story, err := s.story(r.Context(), f.Here)
	if err != nil {
		return err
	}
	file, err := s.Project.Original(r.Context(), story)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(story.ID)}))
	_, _ = w.Write(file) // the visitor may have left
	return nil
}

func writeImage(w http.ResponseWriter, image llm.Image) {
	if !slices.Contains(imageTypes, image.MediaType) {
		image.MediaType = "application/octet-stream"
	}
	w.Header().Set("Content-Type", image.MediaType)
	_, _ = w.Write(image.Data) // the visitor may have left
}
