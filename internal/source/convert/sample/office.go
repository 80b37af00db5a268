package sample

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// OfficePart wraps markup in a root element that declares the prefix r.
func OfficePart(root, markup string) string {
	return fmt.Sprintf(`<%s xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">%s</%[1]s>`, root, markup)
}

// Related returns files that lie beside a part of an Office file, and the part's relationships to them.
// The id of each is the file's name, and its type is that name without number and extension.
func Related(part string, files map[string]string) map[string]string {
	folder, base := path.Split(part)
	all, list := map[string]string{}, ""
	for _, name := range slices.Sorted(maps.Keys(files)) {
		all[folder+name] = files[name]
		kind := strings.TrimRight(strings.TrimSuffix(path.Base(name), path.Ext(name)), "0123456789")
		list += fmt.Sprintf(`<Relationship Id=%q Type="relationships/%s" Target=%[1]q/>`, name, kind)
	}
	all[folder+"_rels/"+base+".rels"] = "<Relationships>" + list + "</Relationships>"
	return all
}
