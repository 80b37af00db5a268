package worker

import (
	"math/rand/v2"
	"slices"
	"testing"

	"winnow/internal/store"
)

func TestEachChangeIsPlannedOnceAndNoTurnIsLong(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var (
		state   store.Announcements
		planned []int
	)
	for turn := 0; turn < 100 || state.Left() > 0; turn++ {
		if turn < 100 {
			added := random.IntN([]int{2, 100, 5000, 120_000}[random.IntN(4)])
			state.Last, planned = state.Last+int64(added), append(planned, make([]int, added)...)
		}
		left, sent := state.Left(), int64(0)
		for _, span := range planTurn(&state) {
			for position := span.After; position < span.Through && !span.JustEnded; position++ {
				planned[position]++
				sent++
			}
		}
		if sent > mostAtOnce+backlogPage || state.Left() != left-sent {
			t.Fatalf("turn %d sent %d of %d, and left %d", turn, sent, left, state.Left())
		}
	}
	if i := slices.IndexFunc(planned, func(n int) bool { return n != 1 }); i >= 0 {
		t.Fatalf("change %d was planned %d times", i+1, planned[i])
	}
}
