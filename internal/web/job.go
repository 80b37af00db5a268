package web

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"winnow/internal/extract"
	"winnow/internal/store"
	"winnow/internal/store/report"
	"winnow/internal/task"
)

type jobView struct {
	frame
	Story    *report.Story
	Passages []passage
	Attempts []attemptView
	Editor   editor
	// Seen comes back with the form, to show that the job is still as the visitor saw it.
	Seen string
	// Audit is set when the job was drawn for an audit.
	Audit *auditRate
	// Question is set when the job waits for a person.
	Question *questionView
	// Notice says why the form was not taken.
	Notice string
}

// ImageURLs lists where the document's images are served.
func (v jobView) ImageURLs() []string {
	urls := make([]string, len(v.Story.Images))
	for i := range urls {
		urls[i] = v.Here.Whole().At(v.Story.ID).URL("image", "n", strconv.Itoa(i+1))
	}
	return urls
}

func (s *server) job(w http.ResponseWriter, r *http.Request, f frame) error {
	story, err := s.story(r.Context(), f.Here)
	if err != nil {
		return err
	}
	if story.Status == extract.Waiting {
		return s.waiting(w, r, f)
	}
	return s.views.page(w, http.StatusOK, "job", s.newJobView(r.Context(), f, story, ""))
}

func (s *server) story(ctx context.Context, here place) (*report.Story, error) {
	stories, err := s.Ledger.Reports.Stories(ctx, here.Task, here.Batch, here.ID)
	if err != nil {
		return nil, err
	}
	if len(stories) == 0 {
		return nil, fmt.Errorf("the document %q is %w", here.ID, store.ErrNotFound)
	}
	return stories[0], nil
}

// newJobView puts typed in the editor, or if that is empty the best start that there is.
func (s *server) newJobView(ctx context.Context, f frame, story *report.Story, typed string) jobView {
	f.Title, f.Tab = story.ID, "rejects"
	record := story.Record
	if record == nil {
		record = story.Candidate
	}
	view := jobView{
		frame: f, Story: story, Seen: fingerprint(story), Attempts: attemptViews(story.Calls),
		Passages: highlight(story.Document, evidenceFor(story, record)),
	}

	version, err := s.version(ctx, story)
	if typed == "" {
		typed = draft(record, version)
	}
	if err != nil {
		view.Editor = uncheckedEditor(typed, err)
		return view
	}
	end, problems := version.CheckCorrection(story.Submitted(), typed)
	view.Editor = newEditor(typed, problems, end.Problems)
	return view
}

// version is what a person's record is held to: the task as it is now or,
// where the config does not have it, as the job was done.
func (s *server) version(ctx context.Context, story *report.Story) (*task.Version, error) {
	config, err := s.Project.Config()
	if err != nil {
		return nil, err
	}
	if config != nil {
		if task, ok := config.Tasks[story.Task]; ok {
			return task.Version, nil
		}
	}
	return s.Ledger.Version(ctx, story.Version)
}

func fingerprint(story *report.Story) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q", story.Document, story.Record)
	for _, image := range story.Images {
		hash.Write(image.Data)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Any other type, such as SVG, could hold a script.
var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

func (s *server) image(w http.ResponseWriter, r *http.Request, f frame) error {
	n, _ := strconv.Atoi(r.Form.Get("n"))
	image, err := s.Ledger.Reports.Image(r.Context(), f.Batch.ID, f.Here.ID, n)
	if err != nil {
		return err
	}
	if !slices.Contains(imageTypes, image.MediaType) {
		image.MediaType = "application/octet-stream"
	}
	w.Header().Set("Content-Type", image.MediaType)
	_, _ = w.Write(image.Data) // the visitor may have left
	return nil
}
