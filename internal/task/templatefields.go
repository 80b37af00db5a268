package task

import (
	"text/template"
	"text/template/parse"
)

// fieldUse records which fields of [promptData] a template can read. It is found
// by walking the template, and may include a field that is never read in fact.
type fieldUse struct {
	fields map[string]bool
	// whole says that the data is printed or passed on as it is, with every field.
	whole bool

	templates *template.Template
	// visited holds the named templates that are called with the whole data.
	visited map[string]bool
}

// aliases holds the names that may refer to the whole data at a place in a template: variables, and "." for dot.
type aliases map[string]bool

func fieldsUsedBy(t *template.Template) fieldUse {
	use := fieldUse{fields: map[string]bool{}, templates: t, visited: map[string]bool{}}
	if t != nil {
		use.visit(t.Name())
	}
	return use
}

func (u *fieldUse) has(field string) bool { return u.whole || u.fields[field] }

func (u *fieldUse) visit(name string) {
	if t := u.templates.Lookup(name); t != nil && t.Tree != nil && !u.visited[name] {
		u.visited[name] = true
		u.walk(t.Root, aliases{".": true, "$": true})
	}
}

func (u *fieldUse) walk(list *parse.ListNode, in aliases) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			u.markWhole(u.isData(node.Pipe, in) && node.Pipe.Decl == nil)
		case *parse.IfNode:
			u.branch(node.BranchNode, in)
		case *parse.WithNode:
			u.branch(node.BranchNode, in)
		case *parse.RangeNode:
			u.branch(node.BranchNode, in)
		case *parse.TemplateNode:
			if node.Pipe != nil && u.isData(node.Pipe, in) {
				u.visit(node.Name)
			}
		}
	}
}

func (u *fieldUse) branch(node parse.BranchNode, in aliases) {
	dot := in["."]
	if isData := u.isData(node.Pipe, in); node.NodeType != parse.NodeIf {
		in["."] = isData
	}
	u.walk(node.List, in)
	in["."] = dot
	u.walk(node.ElseList, in)
}

func (u *fieldUse) markWhole(isData bool) { u.whole = u.whole || isData }

// isData notes the fields that an expression takes from the data, and reports whether its value may be the data itself.
func (u *fieldUse) isData(node parse.Node, in aliases) bool {
	selecting := func(fromData bool, fields []string) bool {
		if fromData && len(fields) > 0 {
			u.fields[fields[0]] = true
		}
		return fromData && len(fields) == 0
	}
	switch node := node.(type) {
	case *parse.DotNode:
		return in["."]
	case *parse.FieldNode:
		return selecting(in["."], node.Ident)
	case *parse.VariableNode:
		return selecting(in[node.Ident[0]], node.Ident[1:])
	case *parse.ChainNode:
		return selecting(u.isData(node.Node, in), node.Field)
	case *parse.PipeNode:
		return u.pipeIsData(node, in)
	default:
		return false
	}
}

func (u *fieldUse) pipeIsData(pipe *parse.PipeNode, in aliases) bool {
	if len(pipe.Cmds) > 1 || len(pipe.Cmds[0].Args) > 1 {
		for _, command := range pipe.Cmds {
			for _, arg := range command.Args {
				u.markWhole(u.isData(arg, in))
			}
		}
		return false
	}
	isData := u.isData(pipe.Cmds[0].Args[0], in)
	for _, variable := range pipe.Decl {
		in[variable.Ident[0]] = in[variable.Ident[0]] || isData
	}
	u.markWhole(isData && pipe.IsAssign) // in a loop, an assignment also affects the uses that are written before it
	return isData
}
