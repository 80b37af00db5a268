package jsonvalue

import (
	"reflect"
	"testing"
)

type tree = Node[struct{}]

func sampleTree() *tree {
	items := []*tree{{Kind: Number, Text: "1.50"}, new(tree).SetLiteral("null"), new(tree).SetLiteral("true")}
	return (&tree{Kind: Object}).
		Set("z", &tree{Kind: String, Text: "<é>\b\u2028"}).
		Set("a", &tree{Kind: Array, Children: items})
}

// The spelling is pinned, because task versions are hashes of it.
func TestNodeKeepsOrderAndSpelling(t *testing.T) {
	const want = `{"z":"<é>\b\u2028","a":[1.50,null,true]}`
	if got := sampleTree().String(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := sampleTree().Value(); !reflect.DeepEqual(got, Decode([]byte(want))) {
		t.Errorf("the value is %v", got)
	}
}

func TestMapLeavesTheOriginalAlone(t *testing.T) {
	original := sampleTree()
	edited := original.Map(func(n *tree) {
		if n.Remove("z"); n.Is(Number) {
			n.Text = "2"
		}
	})
	if edited.String() != `{"a":[2,null,true]}` || original.String() != sampleTree().String() {
		t.Errorf("the copy is %s, and the original %s", edited, original)
	}
}
