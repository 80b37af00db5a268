package config

import (
	"cmp"
	"regexp"
	"strings"

	"winnow/internal/jsonvalue"
)

// node is a YAML value with its aliases and merges worked out. Aliases share nodes, so a node is
// never changed once it is built. A scalar keeps its text, so that no number passes through a float.
type node = jsonvalue.Node[nodeInfo]

type nodeInfo struct {
	// line is where the value starts, and keyLine where its key or its list item does.
	line, keyLine int
	// size is roughly the node's bytes with every alias written out.
	size int
}

// YAML's names for the two containers.
const (
	mapping = jsonvalue.Object
	list    = jsonvalue.Array
)

func isNull(n *node) bool {
	return n.Is(jsonvalue.Unquoted) && (n.Text == "" || n.Text == "~" || strings.EqualFold(n.Text, "null"))
}

// toJSON passes each scalar through expand, and gives one without quotes the type that it looks like.
func toJSON(root *node, expand func(string) string) []byte {
	return root.Map(func(n *node) {
		if n.IsContainer() {
			return
		}
		n.Text = expand(n.Text)
		number, isNumber := jsonNumber(n.Text)
		switch lower := strings.ToLower(n.Text); {
		case n.Is(jsonvalue.String):
		case isNull(n):
			n.SetLiteral("null")
		case lower == "true" || lower == "false":
			n.SetLiteral(lower)
		case isNumber:
			n.Kind, n.Text = jsonvalue.Number, number
		}
	}).AppendJSON(nil, jsonvalue.AppendString)
}

var decimalNumber = regexp.MustCompile(`^(?:\+|(-))?(0|[1-9]\d*)?(?:\.(\d*))?([eE][-+]?\d+)?$`)

// jsonNumber respells a decimal number for JSON, digit for digit. A leading
// zero, as in 00420, makes the text a code and not a number.
func jsonNumber(text string) (string, bool) {
	m := decimalNumber.FindStringSubmatch(text)
	if m == nil || m[2]+m[3] == "" {
		return "", false
	}
	sign, whole, fraction, exponent := m[1], m[2], m[3], m[4]
	return sign + cmp.Or(whole, "0") + strings.TrimSuffix("."+fraction, ".") + exponent, true
}
