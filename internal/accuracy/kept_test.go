package accuracy

import (
	"fmt"
	"testing"
)

func TestKept(t *testing.T) {
	for _, c := range []struct{ name, before, after, want string }{
		{"one value changed", `{"a":1,"b":"x","c":null,"d":""}`, `{"b":"X","a":1.0,"c":null,"d":"","e":2}`, `map[a:a]`},
		{"an item removed", `[{"s":"p","n":1},{"s":"q","n":1}]`, `[{"s":"q","n":1}]`, `map[[1].n:[0].n [1].s:[0].s]`},
		{"an item added, and another changed", `{"l":[{"s":"p","n":1}]}`, `{"l":[{"s":"o","n":7},{"s":"p","n":2}]}`, `map[l[0].s:l[1].s]`},
		{"items swapped", `["p","q","r"]`, `["q","p","r"]`, `map[[0]:[1] [1]:[0] [2]:[2]]`},
		{"the first of two equal items changed", `[5,5]`, `[6,5]`, `map[[1]:[1]]`},
		{"a list replaced by text", `{"a":["x"]}`, `{"a":"x"}`, `map[]`},
	} {
		if got := fmt.Sprint(Kept([]byte(c.before), []byte(c.after))); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
