// Package nearest chooses, from a pool of labelled documents, those that are most like the one to be read.
// It compares words, so it needs no model. It does no I/O, and the same pool always gives the same choice.
package nearest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/task"
)

// MaxSourceBytes bounds the examples that a pool takes from a file, and again those that it takes from people.
const MaxSourceBytes = 128 << 20

// Example is a document with the record that it should give.
type Example struct {
	// Origin says where it is from: a line of the file, or a document of a batch.
	Origin string
	// Job is the job whose record a person vouches for, or 0 for an example from the file.
	Job int64
	// Version is the one that the job's record is of, or nil.
	Version *task.Version
	// Recency is larger for a later example. Of two that are equally near, the later is preferred.
	Recency int64

	// ID may be empty in an example from the file.
	ID, Text     string
	Meta, Record json.RawMessage
}

func (e *Example) size() int { return len(e.Text) + len(e.Meta) + len(e.Record) }

func (e *Example) document() task.Document {
	return task.Document{ID: cmp.Or(e.ID, task.ExampleID), Text: e.Text, Meta: e.Meta}
}

// entry is an example in a pool.
type entry struct {
	Example
	fingerprint uint64
	// scope is as [task.Document.Scope] gives it. It is empty for an example that every document may be shown.
	scope string
	// shownBytes is its size in a request.
	shownBytes int
}

// Pool holds a task's examples. Any number of goroutines may read it while none changes it.
type Pool struct {
	version    *task.Version
	grower     *task.Grower
	scopeField string
	index      index
	// entries is by slot, with nil in the free ones.
	entries   []*entry
	fileBytes int
}

// NewPool returns an empty pool, which keeps to the scope of the task's cache.
func NewPool(t task.Task) *Pool {
	return &Pool{version: t.Version, grower: task.NewGrower(t.Version), scopeField: t.Policy.ScopeField(), index: index{postings: map[term][]slot{}}}
}

// Add adds an example, or says why it can never be shown.
func (p *Pool) Add(e Example) error {
	doc := e.document()
	scope, hasScope := doc.Scope(p.scopeField)
	// The file is part of the config, so a line of it that names no scope is for all, as a listed example is.
	isForAll := e.Job == 0 && jsonvalue.Find(jsonvalue.Members(e.Meta), p.scopeField) == nil
	switch {
	case strings.TrimSpace(e.Text) == "":
		return errors.New("the document has no text")
	case e.Version != nil && e.Version.ID != p.version.ID && len(p.grower.Fields(e.Version).Added) > 0:
		return errors.New("its record is older than some fields, and would teach a model to leave them out")
	case !hasScope && !isForAll:
		return fmt.Errorf("its %q, which is the cache's scope, is empty", p.scopeField)
	case e.Job == 0 && p.fileBytes+e.size() > MaxSourceBytes:
		return fmt.Errorf("the lines before it fill the %d MiB that are read of the file", MaxSourceBytes>>20)
	}
	rendered, err := p.version.RenderExample(doc, e.Record)
	if err != nil {
		return err
	} else if rendered.Size() > task.MaxSelectionBytes {
		return fmt.Errorf("it is longer than the %d KiB that a document's examples may take together", task.MaxSelectionBytes>>10)
	}
	if e.Job == 0 {
		p.fileBytes += e.size()
	}
	at := p.index.add(termsOf(comparedText(p.version, doc)))
	if int(at) == len(p.entries) {
		p.entries = append(p.entries, nil)
	}
	p.entries[at] = &entry{e, fingerprint(e.Text), scope, rendered.Size()}
	return nil
}

// comparedText is the start of a document, and what the prompt shows beside it, such as a category from its meta.
func comparedText(v *task.Version, doc task.Document) string {
	text := doc.Text[:min(len(doc.Text), task.MaxSelectionBytes)]
	beside, _ := v.Render(task.Document{Meta: doc.Meta}) // a document that cannot be rendered is sent to no model
	return text + "\n" + beside
}

// Remove takes the examples of some jobs out of the pool.
func (p *Pool) Remove(jobs map[int64]bool) {
	var slots []slot
	for at, e := range p.entries {
		if e != nil && jobs[e.Job] {
			slots, p.entries[at] = append(slots, slot(at)), nil
		}
	}
	p.index.remove(slots)
}

// All yields the pool's examples.
func (p *Pool) All() iter.Seq[Example] {
	return func(yield func(Example) bool) {
		for _, e := range p.entries {
			if e != nil && !yield(e.Example) {
				return
			}
		}
	}
}

// CountUnscoped counts the examples that are shown in every scope, although the task has scopes.
func (p *Pool) CountUnscoped() (n int) {
	for _, e := range p.entries {
		if e != nil && e.scope == "" && p.scopeField != "" {
			n++
		}
	}
	return n
}

// TypicalBytes estimates what a document's examples add to a request.
func (p *Pool) TypicalBytes() int {
	var count, total int
	for _, e := range p.entries {
		if e != nil {
			count, total = count+1, total+e.shownBytes
		}
	}
	return min(total*min(count, p.version.Nearest)/max(count, 1), task.MaxSelectionBytes)
}

// Choose returns a document's examples under a version, which need not be the pool's own. If too few
// share a word with the document, others fill up the number, since they still show what a record is like.
func (p *Pool) Choose(v *task.Version, doc task.Document) *task.Selection {
	var chosen []task.RenderedExample
	room := task.MaxSelectionBytes
	for _, e := range p.candidates(v, doc) {
		if len(chosen) == v.Nearest {
			break
		} else if e.shownBytes > room {
			continue
		}
		rendered, err := v.RenderExample(e.document(), e.Record)
		if err == nil && rendered.Size() <= room {
			rendered.Origin, rendered.Job = e.Origin, e.Job
			chosen, room = append(chosen, rendered), room-rendered.Size()
		}
	}
	slices.Reverse(chosen)
	return &task.Selection{Examples: chosen}
}
