package word

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"winnow/internal/source/convert/ooxml"
)

// stores are the XML documents that content controls can be bound to, by their ids.
type stores map[string]*ooxml.Node

// readStores passes over what it cannot read, which is often another program's data. A control then shows its saved text.
func readStores(pkg *ooxml.Package, main *ooxml.Part) stores {
	core, _ := pkg.Top.Related("core-properties")
	extended, _ := pkg.Top.Related("extended-properties")
	all := stores{"{6C3C8BC8-F283-45AE-878A-BAB7291924A1}": core.Root(), "{6668398D-A668-4E3E-A5EB-62B293D839F1}": extended.Root()}
	for _, id := range main.IDs("customXml") {
		store, _ := main.Part(id)
		if properties, _ := store.Related("customXmlProps"); properties != nil {
			all[strings.ToUpper(properties.Root().Attr("itemID"))] = store.Root()
		}
	}
	return all
}

var pathStep = regexp.MustCompile(`^(?:[^:]+:)?([^:\[\]]+)(?:\[(\d+)\])?$`)

// value returns the data that a plain text control is bound to. Word shows that in place of the
// saved text, so report generators often change only the data.
func (s stores) value(properties *ooxml.Node) string {
	binding := properties.Child("dataBinding")
	root := s[strings.ToUpper(binding.Attr("storeItemID"))]
	if root == nil || properties.Child("text") == nil {
		return ""
	}
	var n *ooxml.Node
	candidates := []*ooxml.Node{root}
	for step := range strings.SplitSeq(strings.TrimPrefix(binding.Attr("xpath"), "/"), "/") {
		match := pathStep.FindStringSubmatch(step)
		if match == nil {
			return ""
		}
		position, _ := strconv.Atoi(cmp.Or(match[2], "1"))
		n = nth(candidates, match[1], position)
		candidates = n.Children()
	}
	return strings.TrimSpace(n.Text())
}

func nth(nodes []*ooxml.Node, name string, position int) *ooxml.Node {
	for _, n := range nodes {
		if n.Name() == name {
			if position--; position == 0 {
				return n
			}
		}
	}
	return nil
}
