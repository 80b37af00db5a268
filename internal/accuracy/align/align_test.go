package align

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"winnow/internal/jsonvalue"
)

func TestLists(t *testing.T) {
	for _, c := range []struct {
		name, a, b string
		want       []int // the partner of each item of a, or -1
	}{
		{"equal items, first with first", `[1,1,2.0,3]`, `[2,1,1,1]`, []int{1, 2, 0, -1}},
		{"the same value in another field", `[{"a":1}]`, `[{"b":1}]`, []int{-1}},
		{"another spelling", `["Jon Smith","Ann Lee"]`, `["ANN LEE","John Smith"]`, []int{1, 0}},
		{
			"a rare value outweighs common ones",
			`[{"id":"k","c":"USD","u":"kg"},{"id":"x","c":"USD","u":"kg"},{"id":"y","c":"USD","u":"kg"},{"id":"z","c":"USD","u":"kg"}]`,
			`[{"id":"q","c":"USD","u":"kg"},{"id":"k","c":"EUR","u":"g"},{"id":"x","c":"USD","u":"kg"},{"id":"y","c":"USD","u":"kg"},{"id":"z","c":"USD","u":"kg"}]`,
			[]int{1, 2, 3, 4},
		},
		{"position decides between equals", `[{"a":1,"b":2},{"a":1,"b":3}]`, `[{"a":1,"b":4},{"a":1,"b":5}]`, []int{0, 1}},
	} {
		a := jsonvalue.Items(json.RawMessage(c.a))
		got := slices.Repeat([]int{-1}, len(a))
		for _, p := range (Options{}).Lists(a, jsonvalue.Items(json.RawMessage(c.b)), nil) {
			got[p.A] = p.B
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestFoldSaysWhichStringsAreEqual(t *testing.T) {
	a, b := json.RawMessage(`{"a":["X"]}`), json.RawMessage(`{"a":["x"]}`)
	exact, folded := Options{}, Options{Fold: strings.ToLower}
	if exact.Key(a, nil) == exact.Key(b, nil) || folded.Key(a, nil) != folded.Key(b, nil) {
		t.Error("case should count without Fold, and not with it")
	}
}

func TestLongListsWithNoEqualItemsAreAllPaired(t *testing.T) {
	for _, c := range []struct {
		name string
		size int
		row  func(i int) string
	}{
		{"a grid", 10000, func(i int) string { return fmt.Sprintf(`"x":%d,"y":%d`, i/100, i%100) }},
		{"repeated rows", 2000, func(i int) string { return fmt.Sprintf(`"x":%d`, i/1000) }},
	} {
		var a, b []json.RawMessage
		for i := range c.size {
			a, b = append(a, json.RawMessage(`{"z":1,`+c.row(i)+`}`)), append(b, json.RawMessage(`{"z":2,`+c.row(c.size-1-i)+`}`))
		}
		pairs := Options{}.Lists(a, b, nil)
		if len(pairs) != c.size || slices.ContainsFunc(pairs, func(p Pair) bool { return c.row(p.A) != c.row(c.size-1-p.B) }) {
			t.Errorf("%s: got %d pairs of %d, or a wrong one", c.name, len(pairs), c.size)
		}
	}
}

// bestGain tries every assignment.
func bestGain(candidates [][]Pair, taken uint) int64 {
	if len(candidates) == 0 {
		return 0
	}
	best := bestGain(candidates[1:], taken)
	for _, p := range candidates[0] {
		if taken&(1<<p.B) == 0 {
			best = max(best, gain(p)+bestGain(candidates[1:], taken|1<<p.B))
		}
	}
	return best
}

func TestAssignmentsAreOptimal(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		candidates := make([][]Pair, 1+r.IntN(6))
		for a := range candidates {
			for _, b := range r.Perm(6)[:r.IntN(6)] {
				candidates[a] = append(candidates[a], Pair{a, b, float64(1+r.IntN(8)) / 8, r.IntN(3)})
			}
		}
		var sum int64
		taken := map[int]bool{}
		pairs := assign(candidates)
		for _, p := range pairs {
			sum, taken[p.B] = sum+gain(p), true
		}
		if want := bestGain(candidates, 0); sum != want || len(taken) != len(pairs) {
			t.Fatalf("%v: got %v with a gain of %d, want %d", candidates, pairs, sum, want)
		}
	}
}
