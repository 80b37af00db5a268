package phrase

// matcher finds many patterns in one pass over a text (Aho and Corasick), so
// that the time does not grow with the number of values.
type matcher struct {
	nodes []node
	// top holds the root's children by label, since most bytes are looked up there.
	top   [256]int32
	state int32
	// ending lists, for a node, the patterns that end there and are not yet found.
	ending  map[int32][]int
	pending int
	longest int
}

// node is a prefix of a pattern. Node 0 is the root, and also stands for none.
type node struct {
	child, sibling int32
	// fallback is the longest proper suffix that is a node, and output the
	// longest at which a pattern ends.
	fallback, output int32
	depth            int32
	label            byte
	ends             bool
}

// newMatcher expects patterns that are not empty.
func newMatcher(patterns [][]byte) *matcher {
	m := &matcher{nodes: make([]node, 1, 32), ending: map[int32][]int{}, pending: len(patterns)}
	for i, pattern := range patterns {
		var at int32
		for _, c := range pattern {
			at = m.extend(at, c)
		}
		m.nodes[at].ends = true
		m.ending[at] = append(m.ending[at], i)
		m.longest = max(m.longest, len(pattern))
	}
	for queue := []int32{0}; len(queue) > 0; queue = queue[1:] {
		parent := queue[0]
		for at := m.nodes[parent].child; at != 0; at = m.nodes[at].sibling {
			if n := &m.nodes[at]; parent != 0 {
				n.fallback = m.step(m.nodes[parent].fallback, n.label)
				if n.output = n.fallback; !m.nodes[n.output].ends {
					n.output = m.nodes[n.output].output
				}
			}
			queue = append(queue, at)
		}
	}
	return m
}

func (m *matcher) extend(parent int32, c byte) int32 {
	if at := m.child(parent, c); at != 0 {
		return at
	}
	at := int32(len(m.nodes))
	m.nodes = append(m.nodes, node{label: c, sibling: m.nodes[parent].child, depth: m.nodes[parent].depth + 1})
	m.nodes[parent].child = at
	if parent == 0 {
		m.top[c] = at
	}
	return at
}

func (m *matcher) child(parent int32, c byte) int32 {
	if parent == 0 {
		return m.top[c]
	}
	at := m.nodes[parent].child
	for at != 0 && m.nodes[at].label != c {
		at = m.nodes[at].sibling
	}
	return at
}

func (m *matcher) step(at int32, c byte) int32 {
	for {
		if next := m.child(at, c); next != 0 || at == 0 {
			return next
		}
		at = m.nodes[at].fallback
	}
}

// feed takes the text's next byte, and reports whether a pattern may end with it.
func (m *matcher) feed(c byte) bool {
	m.state = m.step(m.state, c)
	return m.nodes[m.state].ends || m.nodes[m.state].output != 0
}

// matches offers each pattern that ends at the last byte fed. One that accept
// takes is never offered again.
func (m *matcher) matches(accept func(pattern, length int) bool) {
	for at := m.state; at != 0; at = m.nodes[at].output {
		n := &m.nodes[at]
		for n.output != 0 && !m.nodes[n.output].ends {
			n.output = m.nodes[n.output].output // patterns that have been found are skipped from now on
		}
		if !n.ends {
			continue
		}
		left := m.ending[at][:0]
		for _, pattern := range m.ending[at] {
			if accept(pattern, int(n.depth)) {
				m.pending--
			} else {
				left = append(left, pattern)
			}
		}
		m.ending[at], n.ends = left, len(left) > 0
	}
}
