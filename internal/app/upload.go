package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

const (
	// uploadsKept bounds the files on disk. Each person has at most one for each batch.
	uploadsKept = 32
	// uploadNotesKept is more problems than anybody would read.
	uploadNotesKept = 200
)

// UploadStage is how far an [Upload] has come.
type UploadStage string

// An upload is checked in a dry run, and is stored only if its sender then agrees.
const (
	Checking UploadStage = "checking"
	Checked  UploadStage = "checked"
	Storing  UploadStage = "storing"
	Stored   UploadStage = "stored"
)

// Upload is how an edited sheet stands that a person has sent.
type Upload struct {
	// ID names the file and the way in which it is read, and so the dry run that she is shown.
	ID, Name string
	Stage    UploadStage
	AsTyped  bool
	Imported
	// Notes are the first of the rows' problems, and MoreNotes counts the others.
	Notes          []RowNote
	MoreNotes      int64
	UnknownColumns []string
	// Trouble says why the file was not read to its end.
	Trouble string
}

// IsRunning reports whether the counts are still growing.
func (u Upload) IsRunning() bool { return u.Stage == Checking || u.Stage == Storing }

// CanBeStored reports whether the whole file has been checked, and would change something.
func (u Upload) CanBeStored() bool { return u.Stage == Checked && u.Trouble == "" && u.Changes() > 0 }

type upload struct {
	Upload
	batch    BatchSummary
	by, path string
	cancel   context.CancelFunc
	// ended is closed when the latest pass over the file has ended.
	ended chan struct{}
}

// Uploads imports sheets in the background, since a large one takes longer than a request may.
type Uploads struct {
	background *Background
	mu         sync.Mutex
	all        []*upload
}

// NewUploads returns an Uploads, which must be closed after [Background.Wait].
func (b *Background) NewUploads() *Uploads { return &Uploads{background: b} }

// Close removes the files.
func (us *Uploads) Close() {
	us.mu.Lock()
	defer us.mu.Unlock()
	for _, u := range slices.Clone(us.all) {
		us.remove(u)
	}
}

// Add takes a file in place of the person's last one for the batch, and starts its dry run.
func (us *Uploads) Add(batch BatchSummary, by, name string, content io.Reader) error {
	extension := strings.ToLower(filepath.Ext(name))
	if !slices.Contains([]string{".xlsx", ".csv", ".tsv"}, extension) {
		return Invalidf("%s is neither an xlsx nor a CSV file; save it as one of those", name)
	}
	file, err := os.CreateTemp("", "winnow-upload-*"+extension)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = cmp.Or(err, file.Close()); err == nil {
		err = us.add(&upload{Upload: Upload{ID: rand.Text(), Name: name}, batch: batch, by: by, path: file.Name()})
	}
	if err != nil {
		_ = os.Remove(file.Name()) // the first error says more
	}
	return err
}

func (us *Uploads) add(u *upload) error {
	us.mu.Lock()
	defer us.mu.Unlock()
	if last := us.find(u.batch, u.by); last != nil && last.Stage == Storing {
		return Invalidf("%s is still being saved; send the next file when that is done", last.Name)
	} else if last != nil {
		us.remove(last)
	}
	if i := slices.IndexFunc(us.all, func(old *upload) bool { return old.Stage != Storing }); len(us.all) >= uploadsKept && i >= 0 {
		us.remove(us.all[i])
	}
	if err := us.start(u, Checking); err != nil {
		return err
	}
	us.all = append(us.all, u)
	return nil
}

// Of returns a person's upload for a batch, once its pass has ended or ctx has.
func (us *Uploads) Of(ctx context.Context, batch BatchSummary, by string) (_ Upload, ok bool) {
	us.mu.Lock()
	defer us.mu.Unlock()
	u := us.find(batch, by)
	if u == nil {
		return Upload{}, false
	}
	ended := u.ended
	us.mu.Unlock()
	select {
	case <-ended:
	case <-ctx.Done():
	}
	us.mu.Lock()
	return u.Upload, true
}

// Store starts to store the upload whose dry run the person has seen. Asking twice stores it once.
func (us *Uploads) Store(batch BatchSummary, by, id string) error {
	return us.with(batch, by, id, func(u *upload) error {
		switch {
		case u.Stage == Storing || u.Stage == Stored:
			return nil
		case !u.CanBeStored():
			return Invalidf("%s has nothing that can be saved", u.Name)
		default:
			return us.start(u, Storing)
		}
	})
}

// CheckAsTyped makes the dry run again, with the cells that look as if a spreadsheet had changed them.
func (us *Uploads) CheckAsTyped(batch BatchSummary, by, id string) error {
	return us.with(batch, by, id, func(u *upload) error {
		if u.Stage != Checked {
			return Invalidf("%s cannot be checked again now", u.Name)
		}
		u.ID, u.AsTyped = rand.Text(), true
		return us.start(u, Checking)
	})
}

// Discard forgets an upload, unless it is being stored.
func (us *Uploads) Discard(batch BatchSummary, by, id string) {
	us.mu.Lock()
	defer us.mu.Unlock()
	if u := us.find(batch, by); u != nil && u.ID == id && u.Stage != Storing {
		us.remove(u)
	}
}

func (us *Uploads) with(batch BatchSummary, by, id string, do func(*upload) error) error {
	us.mu.Lock()
	defer us.mu.Unlock()
	if u := us.find(batch, by); u != nil && u.ID == id {
		return do(u)
	}
	return Invalid(changedError("the file that you saw checked is no longer here; send it again"))
}

func (us *Uploads) find(batch BatchSummary, by string) *upload {
	if i := slices.IndexFunc(us.all, func(u *upload) bool { return u.batch.ID == batch.ID && u.by == by }); i >= 0 {
		return us.all[i]
	}
	return nil
}

func (us *Uploads) remove(u *upload) {
	u.cancel()
	_ = os.Remove(u.path) // it is gone already if it has been stored
	us.all = slices.DeleteFunc(us.all, func(other *upload) bool { return other == u })
}

// start begins a pass over the file. The caller holds the lock.
func (us *Uploads) start(u *upload, stage UploadStage) error {
	ctx, cancel := context.WithCancel(us.background.stop)
	ended := make(chan struct{})
	options := us.optionsFor(u, stage)
	err := us.background.start(func() {
		defer close(ended)
		defer cancel()
		us.run(ctx, u, options)
	})
	if err != nil {
		cancel()
		return err
	}
	u.Upload, u.cancel, u.ended = Upload{ID: u.ID, Name: u.Name, AsTyped: u.AsTyped, Stage: stage}, cancel, ended
	return nil
}

func (us *Uploads) optionsFor(u *upload, stage UploadStage) ImportOptions {
	return ImportOptions{
		Path: u.path, By: u.by, DryRun: stage == Checking, AsTyped: u.AsTyped,
		Corrected:      func(string, json.RawMessage) error { return nil },
		UnknownColumns: func(columns []string) { us.locked(func() { u.UnknownColumns = columns }) },
		Progress:       func(counts Imported) { us.locked(func() { u.Imported = counts }) },
		Note: func(note RowNote) {
			us.locked(func() {
				if len(u.Notes) < uploadNotesKept {
					u.Notes = append(u.Notes, note)
				} else {
					u.MoreNotes++
				}
			})
		},
	}
}

func (us *Uploads) run(ctx context.Context, u *upload, options ImportOptions) {
	var counts Imported
	corrector, err := us.background.project.Corrector(u.batch)
	if err == nil {
		counts, err = corrector.Import(ctx, options)
	}
	if !options.DryRun {
		_ = os.Remove(u.path) // Close tries again
		if counts.Answered > 0 {
			us.background.Continue(AddressOf(u.batch))
		}
	}
	us.locked(func() {
		if u.Imported, u.Stage = counts, Stored; options.DryRun {
			u.Stage = Checked
		}
		if err != nil && !errors.Is(err, ErrRowsLeft) {
			u.Trouble = strings.ReplaceAll(err.Error(), u.path, u.Name)
		}
	})
}

func (us *Uploads) locked(do func()) {
	us.mu.Lock()
	defer us.mu.Unlock()
	do()
}
