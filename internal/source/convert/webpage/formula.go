package webpage

import "strings"

// formulaPatterns spell MathML elements. A digit stands for the child with that index.
var formulaPatterns = map[string]string{
	"mfrac": " 0/1", "mroot": "root(1, 0)",
	"msup": "0^1", "msub": "0_1", "msubsup": "0_1^2", "mover": "0^1", "munder": "0_1", "munderover": "0_1^2",
}

func (w *writer) formula(b *box) {
	parts := b.cells()
	pattern, hasPattern := formulaPatterns[b.node.Data]
	switch {
	case hasPattern && len(parts) == 2+strings.Count(pattern, "2"):
		for _, r := range pattern {
			if r < '0' || r > '2' {
				w.Words(string(r))
			} else {
				w.operand(parts[r-'0'])
			}
		}
		w.atEdge = true
	case b.node.Data == "msqrt":
		w.enclosed("√(", b, ")")
	case b.node.Data == "mfenced":
		w.enclosed("(", b, ")")
	case b.node.Data == "mtr":
		w.row(parts, nil)
	default:
		w.children(b)
	}
}

// operand puts brackets around a part that has several of its own.
func (w *writer) operand(b *box) {
	w.last = nil
	only := b
	for len(only.cells()) == 1 {
		only = only.cells()[0]
	}
	if len(only.children) == 0 {
		w.box(b)
		return
	}
	w.Words("(")
	w.box(b)
	w.Words(")")
}
