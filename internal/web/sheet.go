package web

import (
	"context"
	"errors"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"time"

	"winnow/internal/app"
	"winnow/internal/extract"
)

const (
	// maxUploadMB leaves room for the rest of the form within maxRequestBytes.
	maxUploadMB = 20
	// uploadPatience lets a small sheet's result be shown at once, and a large one's progress within a second.
	uploadPatience = 600 * time.Millisecond
)

// sheetRows is one choice of the rows to download.
type sheetRows struct {
	Name, Label, Hint string
	statuses          []string
}

var sheetChoices = []sheetRows{
	{Name: "all", Label: "All documents", Hint: "Every row, whatever became of it."},
	{Name: "held", Label: "Records with held values", Hint: "Nobody vouches for these values yet. Their cells are marked."},
	{"rejects", "Rejects", "Each shows the closest attempt, and why it failed.", []string{string(extract.Rejected)}},
	{"waiting", "Waiting", "Records that need a review before they are accepted.", []string{string(extract.Waiting)}},
}

var sheetTypes = map[string]string{
	"xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
	"csv":  "text/csv; charset=utf-8",
}

type sheetView struct {
	frame
	Choices []sheetRows
	// Upload is nil if the visitor has sent no file.
	Upload         *app.Upload
	Sender, Notice string
	// Why says what keeps this page from finishing the waiting documents that the upload has approved.
	Why string
}

// IsStalled reports whether those documents are left to somebody else.
func (v sheetView) IsStalled() bool {
	return v.Upload.Stage == app.Stored && v.Upload.Answered > 0 && v.Batch.Pending > 0 && (v.Why != "" || app.IsHalted(v.Batch))
}

func (sheetView) LimitMB() int    { return maxUploadMB }
func (sheetView) LimitBytes() int { return maxUploadMB << 20 }

// Count is how many documents a choice has, or -1 if it would take long to say.
func (v sheetView) Count(rows sheetRows) int64 {
	b := v.Batch
	all := b.Succeeded + b.Rejected + b.Waiting + b.Pending + b.Cancelled
	counts := map[string]int64{"all": all, "held": -1, "rejects": b.Rejected, "waiting": b.Waiting}
	return counts[rows.Name]
}

func (s *server) sheet(w http.ResponseWriter, r *http.Request, f frame) error {
	return s.views.page(w, http.StatusOK, "sheet", s.newSheetView(r, f))
}

func (s *server) newSheetView(r *http.Request, f frame) sheetView {
	f.Title, f.Tab = "Spreadsheet", "sheet"
	view := sheetView{frame: f, Choices: sheetChoices, Sender: s.reviewer(r)}
	ctx, cancel := context.WithTimeout(r.Context(), uploadPatience)
	defer cancel()
	if upload, ok := s.uploads.Of(ctx, f.Batch, view.Sender); ok {
		view.Upload, view.Why = &upload, s.background.Trouble(f.Here.Address)
	}
	return view
}

func (s *server) downloadSheet(w http.ResponseWriter, r *http.Request, f frame) error {
	format := r.Form.Get("format")
	i := slices.IndexFunc(sheetChoices, func(c sheetRows) bool { return c.Name == r.Form.Get("rows") })
	if i < 0 || sheetTypes[format] == "" {
		return app.Invalidf("choose the rows and the format of the sheet")
	}
	rows := sheetChoices[i]
	options := app.ExportOptions{Format: format, BOM: format == "csv", WithDocuments: r.Form.Has("text")}
	options.ForReview = true
	options.Statuses, options.Held = rows.statuses, rows.Name == "held"

	file := &attachment{to: w, name: f.Batch.Task + "-" + f.Batch.Batch + "-" + rows.Name + "." + format, mediaType: sheetTypes[format]}
	_, err := s.Project.Export(r.Context(), f.Batch, options, file)
	if err != nil && file.isBegun {
		if r.Context().Err() == nil {
			s.Log.Error("a sheet's download failed", "error", err)
		}
		panic(http.ErrAbortHandler) // or the browser would take the part for the whole
	}
	return err
}

// attachment sends its headers with its first bytes, so that an error before them can still be a page.
type attachment struct {
	to              http.ResponseWriter
	name, mediaType string
	isBegun         bool
}

func (a *attachment) Write(p []byte) (int, error) {
	if !a.isBegun {
		a.isBegun = true
		a.to.Header().Set("Content-Type", a.mediaType)
		a.to.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": a.name}))
	}
	return a.to.Write(p)
}

func (s *server) uploadSheet(w http.ResponseWriter, r *http.Request, f frame) error {
	err := s.receiveSheet(w, r, f)
	if errors.As(err, new(*http.MaxBytesError)) {
		err = app.Invalidf("the file is larger than %d MB; delete the rows that you did not touch, or the column of text", maxUploadMB)
	}
	return s.answerSheet(w, r, f, err)
}

func (s *server) receiveSheet(w http.ResponseWriter, r *http.Request, f frame) error {
	parts, err := r.MultipartReader()
	for err == nil {
		var part *multipart.Part
		if part, err = parts.NextPart(); err == nil && part.FileName() != "" {
			return s.uploads.Add(f.Batch, s.reviewer(r), part.FileName(), http.MaxBytesReader(w, part, maxUploadMB<<20))
		}
	}
	return app.Invalidf("choose a file first")
}

// decideOnSheet takes what the visitor says to a dry run.
func (s *server) decideOnSheet(w http.ResponseWriter, r *http.Request, f frame) (err error) {
	switch by, id := s.reviewer(r), r.PostForm.Get("upload"); r.PostForm.Get("do") {
	case "save":
		err = s.uploads.Store(f.Batch, by, id)
	case "as_typed":
		err = s.uploads.CheckAsTyped(f.Batch, by, id)
	case "discard":
		s.uploads.Discard(f.Batch, by, id)
	default:
		err = app.Invalidf("choose whether to save the sheet")
	}
	return s.answerSheet(w, r, f, err)
}

func (s *server) answerSheet(w http.ResponseWriter, r *http.Request, f frame, err error) error {
	if err == nil {
		return redirect(w, r, f.Here.Whole().URL("sheet"))
	} else if !errors.As(err, new(app.InputError)) {
		return err
	}
	view, status := s.newSheetView(r, f), http.StatusUnprocessableEntity
	if view.Notice = "Nothing was saved: " + err.Error() + "."; errors.Is(err, app.ErrChanged) {
		status = http.StatusConflict
	}
	return s.views.page(w, status, "sheet", view)
}
