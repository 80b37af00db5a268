package parse

import (
	"winnow/internal/jsonvalue"
)

// node is a value as a reply gave it.
type node = jsonvalue.Node[nodeInfo]

type nodeInfo struct {
	at   int    // where the value starts in the reply
	size uint32 // how many bytes it takes there
	flaw flaw
}

// The parser tests for these kinds on almost every line, so they have short names.
const (
	null   = jsonvalue.Null
	number = jsonvalue.Number
	text   = jsonvalue.String
	object = jsonvalue.Object
	array  = jsonvalue.Array
	bare   = jsonvalue.Unquoted // not a JSON literal, so only the schema can give it a meaning
)

// withoutKey returns a member as a value by itself. The two share their children.
func withoutKey(member *node) *node {
	value := *member
	value.Key = ""
	return &value
}

// equal compares meanings: key order and the spelling of numbers do not count.
func equal(a, b *node) bool {
	if a.Kind != b.Kind || len(a.Children) != len(b.Children) {
		return false
	}
	var members map[string]*node
	for i, mine := range a.Children {
		theirs := b.Children[i]
		if members == nil && mine.Key != theirs.Key {
			members = byKey(b)
		}
		if members != nil {
			theirs = members[mine.Key]
		}
		if theirs == nil || mine.Info.flaw != theirs.Info.flaw || !equal(mine, theirs) {
			return false
		}
	}
	return a.Text == b.Text || a.Kind == number && jsonvalue.SameNumber(a.Text, b.Text)
}

func byKey(n *node) map[string]*node {
	members := make(map[string]*node, len(n.Children))
	for _, member := range n.Children {
		members[member.Key] = member
	}
	return members
}

// mergeDuplicates drops a member that repeats an earlier one, and marks one that contradicts it.
func mergeDuplicates(n *node) (merged repairs) {
	const searchable = 16 // Up to this size, a search is cheaper than a map.
	var seen map[string]*node
	if len(n.Children) > searchable {
		seen = make(map[string]*node, len(n.Children))
	}
	members := n.Children
	n.Children = members[:0]
	for _, member := range members {
		first := seen[member.Key]
		if seen == nil {
			first = n.Get(member.Key)
		} else if first == nil {
			seen[member.Key] = member
		}
		switch {
		case first == nil:
			n.Children = append(n.Children, member)
		case member.Info.flaw == first.Info.flaw && equal(member, first):
			merged = duplicateKey
		default:
			first.Info = nodeInfo{at: member.Info.at, flaw: twoValues}
		}
	}
	return merged
}

// appendString writes a string of a record. Stored records have this spelling, which differs
// from that of the JSON libraries: a backspace is \u0008, and U+2028 is not escaped.
func appendString(out []byte, s string) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	copied := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		out = append(out, s[copied:i]...)
		copied = i + 1
		switch c {
		case '"', '\\':
			out = append(out, '\\', c)
		case '\n':
			out = append(out, `\n`...)
		case '\r':
			out = append(out, `\r`...)
		case '\t':
			out = append(out, `\t`...)
		default:
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		}
	}
	return append(append(out, s[copied:]...), '"')
}
