package main

import (
	"fmt"
	"maps"
	"slices"
)

// promise is something that a scenario can show to be broken.
type promise string

const (
	oneOutcome    promise = "check 1, one right outcome for each document"
	booksAgree    promise = "check 2, the ledger agrees with the server"
	boughtOnce    promise = "check 3, no stored reply is bought again"
	outageKept    promise = "check 4, no call and no lost reply while Postgres is down"
	nothingLeft   promise = "check 5, nothing is left"
	announced     promise = "check 6, each outcome is announced, and nothing else"
	strangersKept promise = "a stranger's provider batch is left alone"
	everyStep     promise = "every step of a provider batch is hit"
	quickRerun    promise = "a rerun is soon at work"
	oneDelivery   promise = "a slow call is delivered once"
)

type violations map[promise][]string

func (v *violations) addf(of promise, format string, args ...any) {
	if *v == nil {
		*v = violations{}
	}
	(*v)[of] = append((*v)[of], fmt.Sprintf(format, args...))
}

// verdict is what the checks make of some evidence.
type verdict struct {
	violations
	rejected, bad int
	// interrupted rows have no answer, and late ones got theirs after their worker was given up.
	interrupted, late int
	// repeated calls had been made before, and resumed are those of them that were re-asks.
	repeated, resumed int
	// doubted replies of provider batches were rightly asked for again.
	doubted int
	// announcedAgain counts the messages beyond one for each document.
	announcedAgain int
}

// summary has a line for each broken promise.
func (v violations) summary() (lines []string) {
	for _, broken := range slices.Sorted(maps.Keys(v)) {
		lines = append(lines, fmt.Sprintf("FAILED %s (%d in all), first: %s", broken, len(v[broken]), v[broken][0]))
	}
	return lines
}
