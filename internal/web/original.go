package web

import (
	"encoding/hex"
	"fmt"
	"mime"
	"net/http"
	"path"
	"slices"
	"strconv"

	"winnow/internal/app"
	"winnow/internal/llm"
)

// Any other type, such as SVG, could hold a script.
var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// hashParameter ties an address to the bytes that it was written for,
// so a page that is older than a resubmission never shows the new document.
const hashParameter = "hash"

func fileRef(r *http.Request, f frame) (app.FileRef, error) {
	digest, err := hex.DecodeString(r.Form.Get(hashParameter))
	if err != nil {
		return app.FileRef{}, app.Invalidf("the address names no file")
	}
	return app.FileRef{Batch: f.Batch, ID: f.Here.ID, Digest: digest}, nil
}

// image serves an image as the model got it. A replay may draw it anew, so its hash is its own and not the file's.
func (s *server) image(w http.ResponseWriter, r *http.Request, f frame) error {
	n, _ := strconv.Atoi(r.Form.Get("n"))
	image, err := s.Project.Image(r.Context(), f.Batch, f.Here.ID, n)
	if err != nil {
		return err
	}
	if hash := r.Form.Get(hashParameter); hash != "" && hash != hashOf(image.Data) {
		return fmt.Errorf("the document has changed, so this image is %w", app.ErrNotFound)
	}
	writeImage(w, image)
	return nil
}

// pages lists the width and the height of each of a file's pages.
func (s *server) pages(w http.ResponseWriter, r *http.Request, f frame) error {
	file, err := fileRef(r, f)
	if err != nil {
		return err
	}
	sizes, err := s.Project.PageSizes(r.Context(), file)
	if err != nil {
		return err
	}
	pairs := make([][2]int, len(sizes))
	for i, size := range sizes {
		pairs[i] = [2]int{size.X, size.Y}
	}
	sendJSON(w, http.StatusOK, pairs)
	return nil
}

func (s *server) page(w http.ResponseWriter, r *http.Request, f frame) error {
	file, err := fileRef(r, f)
	if err != nil {
		return err
	}
	n, _ := strconv.Atoi(r.Form.Get("n"))
	image, err := s.Project.Page(r.Context(), file, n)
	if err == nil {
		writeImage(w, image)
	}
	return err
}

// original is only ever a download, since a page or an e-mail could hold a script.
func (s *server) original(w http.ResponseWriter, r *http.Request, f frame) error {
	file, err := fileRef(r, f)
	if err != nil {
		return err
	}
	data, err := s.Project.Original(r.Context(), file)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(file.ID)}))
	_, _ = w.Write(data) // the visitor may have left
	return nil
}

func writeImage(w http.ResponseWriter, image llm.Image) {
	if !slices.Contains(imageTypes, image.MediaType) {
		image.MediaType = "application/octet-stream"
	}
	w.Header().Set("Content-Type", image.MediaType)
	_, _ = w.Write(image.Data) // the visitor may have left
}
