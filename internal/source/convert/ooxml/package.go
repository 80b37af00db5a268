package ooxml

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"winnow/internal/source/convert/limit"
)

// The limits on what is held in memory for one file, with the files inside it.
const (
	maxNodes      = 5_000_000 // elements and attributes
	maxMediaBytes = 256 << 20
)

// ErrMissing is the error for a part that is only linked, or is not in the file.
var ErrMissing = errors.New("it is not in the file")

// A Package is an Office file whose parts are read on demand, once each and within the limits.
type Package struct {
	// Top has no content, but the relationships of the file as a whole.
	Top *Part

	ctx   context.Context
	files map[string]*zip.File // by partKey
	parts map[string]*Part
	media map[string][]byte
	used  *usage
}

type usage struct {
	maxMarkup, markup, media int64
	nodes                    int
}

// WithTimeLimit bounds the reading of a package, in which a few bytes can refer to a large part again and again.
func WithTimeLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit.Time, fmt.Errorf("the file was not read within %s", limit.Time))
}

// OpenPackage opens an Office file. kind is its usual extension.
func OpenPackage(ctx context.Context, data []byte, kind string, maxTextBytes int) (*Package, error) {
	return openPackage(ctx, data, kind, &usage{maxMarkup: MaxUnpacked(maxTextBytes)})
}

// OpenInner opens a file that a part refers to, within what is left of the limits.
func (p *Part) OpenInner(data []byte, kind string) (*Package, error) {
	return openPackage(p.pkg.ctx, data, kind, p.pkg.used)
}

func openPackage(ctx context.Context, data []byte, kind string, used *usage) (*Package, error) {
	archive, err := Open(data, kind)
	if err != nil {
		return nil, err
	}
	p := &Package{ctx: ctx, used: used, files: map[string]*zip.File{}, parts: map[string]*Part{}, media: map[string][]byte{}}
	for _, file := range archive.File {
		p.files[partKey(file.Name)] = file
	}
	p.Top = &Part{pkg: p}
	return p, cmp.Or(used.addNodes(len(archive.File)), p.Top.readRelations("/"))
}

// partKey spells a part's name in one way: case, escapes and the kind of slash do not count.
func partKey(name string) string {
	if unescaped, err := url.PathUnescape(name); err == nil {
		name = unescaped
	}
	return path.Join("/", strings.ToLower(strings.ReplaceAll(name, `\`, "/")))
}

func (u *usage) addNodes(count int) error {
	if u.nodes += count; u.nodes > maxNodes {
		return limit.Errorf("the file has more than the limit of %d elements and attributes", maxNodes)
	}
	return nil
}

// Main returns the document's main part, or nil. usual is its name in a file that does not say.
func (p *Package) Main(usual string) (*Part, error) {
	main, err := p.Top.Related("officeDocument")
	if main != nil || err != nil {
		return main, err
	}
	return p.part(partKey(usual))
}

func (p *Package) part(name string) (*Part, error) {
	if part, isRead := p.parts[name]; isRead {
		return part, nil
	}
	root, err := p.parse(name)
	if root == nil {
		return nil, err
	}
	part := &Part{pkg: p, root: root}
	if err := part.readRelations(name); err != nil {
		return nil, err
	}
	p.parts[name] = part
	return part, nil
}

func (p *Package) parse(name string) (*Node, error) {
	file := p.files[name]
	if file == nil {
		return nil, nil
	}
	if err := reserve(file.UncompressedSize64, &p.used.markup, p.used.maxMarkup); err != nil {
		return nil, err
	}
	if file.UncompressedSize64 > uint64(len("<a/>")*(maxNodes-p.used.nodes)) { // counting is far cheaper than parsing up to the limit
		if count := countElements(file); p.used.nodes+count > maxNodes {
			return nil, p.used.addNodes(count)
		}
	}
	top := &Node{}
	t := tree{open: []*Node{top}}
	err := Walk(file, p.used.maxMarkup, func(token xml.Token, _ int) error {
		return cmp.Or(p.used.addNodes(t.add(token)), context.Cause(p.ctx))
	})
	if err != nil || len(top.children) == 0 {
		return nil, err
	}
	return top.children[0], nil
}

// countElements counts the start tags in a part, as far as it can be read.
func countElements(file *zip.File) (count int) {
	content, err := file.Open()
	if err != nil {
		return 0
	}
	defer content.Close()
	for chunk := make([]byte, 1<<20); err == nil; {
		var n int
		n, err = io.ReadFull(content, chunk)
		count += bytes.Count(chunk[:n], []byte("<")) - bytes.Count(chunk[:n], []byte("</"))
	}
	return count
}

// CountAsMarkup counts the bytes of a part that is converted by other means against the limit.
func (p *Part) CountAsMarkup(size int) error {
	return reserve(uint64(size), &p.pkg.used.markup, p.pkg.used.maxMarkup)
}

// reserve can go by the size that a part declares, since package zip holds the part to it.
func reserve(size uint64, used *int64, most int64) error {
	if size > uint64(most-*used) {
		return limit.Errorf("the file unpacks to more than the limit of %s", limit.Size(most))
	}
	*used += int64(size)
	return nil
}
