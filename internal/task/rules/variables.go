package rules

import (
	"slices"

	"cel.dev/cel-go/common/ast"
)

// reads reports whether an expression reads a variable of the environment. A macro's variable of the same name shadows it.
func reads(tree *ast.AST, variable string) bool {
	return slices.ContainsFunc(ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.IdentKind)), func(e ast.NavigableExpr) bool {
		return e.AsIdent() == "."+variable || e.AsIdent() == variable && !isBound(e, variable)
	})
}

// isBound reports whether a macro around an expression gives a name a value there.
func isBound(e ast.NavigableExpr, name string) bool {
	parent, ok := e.Parent()
	if !ok {
		return false
	}
	if parent.Kind() == ast.ComprehensionKind {
		switch loop := parent.AsComprehension(); e.ID() {
		case loop.LoopCondition().ID(), loop.LoopStep().ID():
			return name == loop.IterVar() || name == loop.IterVar2() || name == loop.AccuVar() || isBound(parent, name)
		case loop.Result().ID():
			return name == loop.AccuVar() || isBound(parent, name)
		}
	}
	return isBound(parent, name)
}
