package ooxml

import (
	"archive/zip"
	"io"
	"path"
	"strings"
)

// A Part is one of a package's XML files. A nil part is an absent one.
type Part struct {
	pkg       *Package
	root      *Node
	relations map[string]string   // the name of a part, by its relationship's id
	kinds     map[string][]string // the relationships' ids
}

func (p *Part) readRelations(name string) error {
	folder, base := path.Split(name)
	list, err := p.pkg.parse(folder + "_rels/" + base + ".rels")
	p.relations, p.kinds = map[string]string{}, map[string][]string{}
	for _, r := range list.Children() {
		id, kind, target := r.Attr("Id"), path.Base(r.Attr("Type")), r.Attr("Target")
		if r.Attr("TargetMode") == "External" {
			continue
		}
		if !strings.HasPrefix(target, "/") {
			target = folder + target
		}
		p.relations[id], p.kinds[kind] = partKey(target), append(p.kinds[kind], id)
	}
	return err
}

// Root is the part's root element.
func (p *Part) Root() *Node {
	if p == nil {
		return nil
	}
	return p.root
}

// IDs lists the relationships of a kind, which is the last word of their type, such as "styles".
func (p *Part) IDs(kind string) []string {
	if p == nil {
		return nil
	}
	return p.kinds[kind]
}

// Related returns the first part of a kind, or nil.
func (p *Part) Related(kind string) (*Part, error) {
	if ids := p.IDs(kind); len(ids) > 0 {
		return p.Part(ids[0])
	}
	return nil, nil
}

// Part returns the part that a relationship's id refers to, or nil.
func (p *Part) Part(id string) (*Part, error) { return p.pkg.part(p.relations[id]) }

// Stream returns a part that may be too large to hold, with its relationships but no root, and its file for [Walk].
func (p *Part) Stream(id string) (*Part, *zip.File, error) {
	name := p.relations[id]
	if p.pkg.files[name] == nil {
		return nil, nil, ErrMissing
	}
	part := &Part{pkg: p.pkg}
	return part, p.pkg.files[name], part.readRelations(name)
}

// Extension is that of the file that a relationship's id refers to, in lower case.
func (p *Part) Extension(id string) string { return path.Ext(p.relations[id]) }

// Data returns the bytes that a relationship's id refers to.
func (p *Part) Data(id string) ([]byte, error) {
	name := p.relations[id]
	if data, isRead := p.pkg.media[name]; isRead {
		return data, nil
	}
	file := p.pkg.files[name]
	if file == nil {
		return nil, ErrMissing
	}
	if err := reserve(file.UncompressedSize64, &p.pkg.used.media, maxMediaBytes); err != nil {
		return nil, err
	}
	content, err := file.Open()
	if err != nil {
		return nil, damagedPart(file, err)
	}
	defer content.Close()
	data, err := io.ReadAll(content)
	if err != nil {
		return nil, damagedPart(file, err)
	}
	p.pkg.media[name] = data
	return data, nil
}
