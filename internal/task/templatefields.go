package task

import (
	"text/template"
	"text/template/parse"
)

// templateUse is which fields of [promptData] a template can get at.
type templateUse struct {
	fields map[string]bool
	// whole says that the data is printed or passed on as it is, with every field.
	whole bool

	templates *template.Template
	// entered holds the templates that have been given the data.
	entered map[string]bool
}

// holders is the set of what may stand for the whole data at a place in a template: variables, and "." for dot.
type holders map[string]bool

func useOf(t *template.Template) templateUse {
	use := templateUse{fields: map[string]bool{}, templates: t, entered: map[string]bool{}}
	if t != nil {
		use.enter(t.Name())
	}
	return use
}

func (u *templateUse) has(field string) bool { return u.whole || u.fields[field] }

func (u *templateUse) enter(name string) {
	if t := u.templates.Lookup(name); t != nil && t.Tree != nil && !u.entered[name] {
		u.entered[name] = true
		u.walk(t.Root, holders{".": true, "$": true})
	}
}

func (u *templateUse) walk(list *parse.ListNode, in holders) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			u.passOn(u.isData(node.Pipe, in) && node.Pipe.Decl == nil)
		case *parse.IfNode:
			u.branch(node.BranchNode, in)
		case *parse.WithNode:
			u.branch(node.BranchNode, in)
		case *parse.RangeNode:
			u.branch(node.BranchNode, in)
		case *parse.TemplateNode:
			if node.Pipe != nil && u.isData(node.Pipe, in) {
				u.enter(node.Name)
			}
		}
	}
}

func (u *templateUse) branch(node parse.BranchNode, in holders) {
	dot := in["."]
	if isData := u.isData(node.Pipe, in); node.NodeType != parse.NodeIf {
		in["."] = isData
	}
	u.walk(node.List, in)
	in["."] = dot
	u.walk(node.ElseList, in)
}

func (u *templateUse) passOn(isData bool) { u.whole = u.whole || isData }

// isData notes the fields that an expression takes from the data, and reports whether its value may be the data itself.
func (u *templateUse) isData(node parse.Node, in holders) bool {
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

func (u *templateUse) pipeIsData(pipe *parse.PipeNode, in holders) bool {
	if len(pipe.Cmds) > 1 || len(pipe.Cmds[0].Args) > 1 {
		for _, command := range pipe.Cmds {
			for _, arg := range command.Args {
				u.passOn(u.isData(arg, in))
			}
		}
		return false
	}
	isData := u.isData(pipe.Cmds[0].Args[0], in)
	for _, variable := range pipe.Decl {
		in[variable.Ident[0]] = in[variable.Ident[0]] || isData
	}
	u.passOn(isData && pipe.IsAssign) // in a loop, it reaches uses that are written before it
	return isData
}
