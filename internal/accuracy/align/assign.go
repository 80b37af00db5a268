package align

import (
	"container/heap"
	"math"
)

// assign chooses at most one pair from each row of candidates, with no B twice, so that the sum of their
// gains is the highest possible. It is the Hungarian method on a sparse graph: each row in turn is added
// along the shortest augmenting path.
func assign(candidates [][]Pair) (pairs []Pair) {
	s := assignment{candidates, make([]Pair, len(candidates)), map[int]int{}, map[int]int64{}}
	for row := range candidates {
		s.add(row)
	}
	for _, p := range s.chosen {
		if p.B >= 0 {
			pairs = append(pairs, p)
		}
	}
	return pairs
}

// gain squares the similarity, so that two poor pairs do not displace a good one. It is a whole number, so
// that sums are exact, and one step of similarity outweighs any distance between the positions.
func gain(p Pair) int64 {
	const steps, step = 1 << 16, 1 << 20
	const worthStep, mostWorth = 1 << 46, 1 << 14 // a step of worth outweighs the similarity of a thousand pairs
	if p.B < 0 {
		return 0
	}
	return int64(min(p.worth, mostWorth))*worthStep + int64(math.Round(p.Similarity*p.Similarity*steps)+1)*step - int64(distance(p.A, p.B))
}

// unpaired is a row's choice of no partner. Its B is negative, and is that row's alone.
func unpaired(row int) Pair { return Pair{B: -1 - row} }

type assignment struct {
	candidates [][]Pair
	chosen     []Pair
	// owner is the row that has chosen each B. price is the B's dual value: at these prices, no row would rather have another.
	owner map[int]int
	price map[int]int64
}

func (s assignment) profit(p Pair) int64 { return gain(p) - s.price[p.B] }

// move is a row taking a pair. loss is the profit that is given up along the path that ends with it.
type move struct {
	row  int
	pair Pair
	loss int64
}

// add finds, as in Dijkstra's algorithm, the chain of moves that makes room for a row at the least loss.
func (s assignment) add(row int) {
	var queue moves
	offer := func(row int, loss int64) {
		heap.Push(&queue, move{row, unpaired(row), loss})
		for _, p := range s.candidates[row] {
			heap.Push(&queue, move{row, p, loss - s.profit(p)})
		}
	}
	offer(row, 0)
	reached := map[int]move{}
	for {
		m, _ := heap.Pop(&queue).(move)
		if _, seen := reached[m.pair.B]; seen {
			continue
		}
		reached[m.pair.B] = m
		owner, taken := s.owner[m.pair.B]
		if !taken {
			s.augment(row, m, reached)
			return
		}
		offer(owner, m.loss+s.profit(s.chosen[owner]))
	}
}

// augment makes the moves that lead from row to last, and raises the prices of what was contested.
func (s assignment) augment(row int, last move, reached map[int]move) {
	for b, m := range reached {
		s.price[b] += last.loss - m.loss
	}
	for m := last; ; {
		left := s.chosen[m.row].B
		s.chosen[m.row], s.owner[m.pair.B] = m.pair, m.row
		if m.row == row {
			return
		}
		m = reached[left]
	}
}

// moves is a heap, with the least loss first.
type moves []move

func (q *moves) Len() int           { return len(*q) }
func (q *moves) Less(i, j int) bool { return (*q)[i].loss < (*q)[j].loss }
func (q *moves) Swap(i, j int)      { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }

func (q *moves) Push(x any) {
	m, _ := x.(move)
	*q = append(*q, m)
}

func (q *moves) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
