package ooxml

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Equation writes an oMath element on one line, with the brackets that keep its meaning: (a+b)/2, x^2, √(x+1).
func Equation(n *Node) string { return strings.TrimSpace(terms(n)) }

// terms joins the elements inside one, so that no two of them read as a single number or operand.
func terms(n *Node) string {
	var line strings.Builder
	var previous, previousKind string
	for _, child := range n.Children() {
		text := term(child)
		if text == "" {
			continue
		}
		last, _ := utf8.DecodeLastRuneInString(previous)
		first, _ := utf8.DecodeRuneInString(text)
		isJoined := isOperand(last) && (isOperand(first) || first == '(')
		switch {
		case child.name == "f" && strings.ContainsRune("/÷", last):
			text = "(" + text + ")"
		case previousKind == "f" && (isOperand(first) || first == '(' || first == '√'):
			previous = "(" + previous + ")"
		case isJoined && (child.name == "f" || previousKind != "r" || child.name != "r" && unicode.IsDigit(first) || child.name == "func"):
			previous += " "
		}
		line.WriteString(previous)
		previous, previousKind = text, child.name
	}
	return line.String() + previous
}

func isOperand(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func term(n *Node) string {
	properties := n.Child(n.name + "Pr")
	part := func(name string) string { return Equation(n.Child(name)) }
	sign := func(name, usual string) string {
		if set := properties.Child(name); set != nil {
			return set.Attr("val")
		}
		return usual
	}
	scripts := func() string { return script("_", part("sub")) + script("^", part("sup")) }
	switch n.name {
	case "del", "moveFrom":
		return ""
	case "r":
		return mathRun(n)
	case "f":
		if properties.Val("type") == "noBar" {
			return part("num") + " over " + part("den")
		}
		return Fraction(part("num"), part("den"))
	case "sSup", "sSub", "sSubSup":
		return group(part("e")) + scripts()
	case "sPre":
		return "(" + scripts() + ")" + group(part("e"))
	case "rad":
		if degree := part("deg"); degree != "" && !properties.Child("degHide").On() {
			return "(" + group(part("e")) + "^(1/" + group(degree) + "))"
		}
		return "√" + factor(part("e"))
	case "nary":
		return sign("chr", "∫") + scripts() + " " + group(part("e"))
	case "limLow":
		return part("e") + script("_", part("lim"))
	case "limUpp":
		return part("e") + script("^", part("lim"))
	case "func":
		return part("fName") + bracket(part("e"))
	case "d":
		return sign("begChr", "(") + joinAll(n, "e", sign("sepChr", "|"), Equation) + sign("endChr", ")")
	case "m":
		return "[" + joinAll(n, "mr", "; ", func(row *Node) string { return joinAll(row, "e", ", ", Equation) }) + "]"
	case "eqArr":
		return strings.ReplaceAll(joinAll(n, "e", "; ", Equation), "&", "") // it only aligns the lines
	case "acc":
		return group(part("e")) + sign("chr", "\u0302")
	case "bar":
		if properties.Val("pos") == "top" {
			return group(part("e")) + "\u0305"
		}
		return group(part("e")) + "\u0332"
	case "phant":
		if show := properties.Child("show"); show != nil && !show.On() {
			return ""
		}
	}
	return terms(n)
}

// Fraction writes a fraction on one line.
func Fraction(numerator, denominator string) string {
	return group(numerator) + "/" + factor(denominator)
}

func mathRun(n *Node) string {
	var text strings.Builder
	isStruck := false
	for _, child := range n.children {
		switch {
		case child.name == "t":
			text.WriteString(strings.Map(plainLetter, strings.ReplaceAll(child.text, "\u200b", "")))
		case child.name == "del", child.Child("vanish").On():
			return ""
		case child.name == "ins": // in an equation, a tracked change is inside the run
			text.WriteString(mathRun(child))
		case child.Child("strike").On():
			isStruck = true
		}
	}
	if isStruck && text.Len() > 0 {
		return "~~" + text.String() + "~~"
	}
	return text.String()
}

// plainLetter undoes PowerPoint's storing of x as the mathematical italic 𝑥.
func plainLetter(r rune) rune {
	if r >= '𝐀' && r <= '𝟿' || r == 'ℎ' {
		r, _ = utf8.DecodeRuneInString(norm.NFKC.String(string(r)))
	}
	return r
}

func joinAll(n *Node, name, separator string, write func(*Node) string) string {
	var items []string
	for child := range n.All(name) {
		items = append(items, write(child))
	}
	return strings.Join(items, separator)
}

func script(mark, text string) string {
	if text == "" {
		return ""
	}
	return mark + group(text)
}

// group brackets anything but one number or one name.
func group(text string) string {
	if strings.Trim(text, "0123456789.") == "" || strings.TrimFunc(text, unicode.IsLetter) == "" || utf8.RuneCountInString(text) == 1 {
		return text
	}
	return bracket(text)
}

// factor also brackets several letters, which may be a product.
func factor(text string) string {
	if utf8.RuneCountInString(text) > 1 && strings.ContainsFunc(text, unicode.IsLetter) {
		return bracket(text)
	}
	return group(text)
}

// bracket puts brackets around a text, unless one pair encloses all of it.
func bracket(text string) string {
	depth := 0
	closes := strings.IndexFunc(text, func(r rune) bool {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		return depth == 0
	})
	if closes > 0 && closes == len(text)-1 {
		return text
	}
	return "(" + text + ")"
}
