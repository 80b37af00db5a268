package app

import (
	"iter"
	"slices"
	"strings"

	"winnow/internal/llm"
	"winnow/internal/source"
)

// PreviewSample is how many objects of each kind a preview of a bucket needs, to estimate the others from.
const PreviewSample = 200

// withStandIns moves the documents that were passed over to the end, where each gets
// the figures of one from a random sample of its kind. They stay marked as PassedOver.
func withStandIns(previews iter.Seq2[Preview, error]) iter.Seq2[Preview, error] {
	return func(yield func(Preview, error) bool) {
		samples, passedOver := map[string][]standIn{}, map[string]int{}
		for p, err := range previews {
			if p.PassedOver {
				passedOver[p.ListedKind]++
				continue
			}
			if p.ListedKind != "" && !p.Repeat {
				samples[p.ListedKind] = addStandIn(samples[p.ListedKind], p)
			}
			if !yield(p, err) || err != nil {
				return
			}
		}
		for kind, count := range passedOver {
			sample := samples[kind]
			if len(sample) == 0 { // all that were chosen are archived
				sample = []standIn{{Preview: Preview{Document: source.Document{Kind: kind, PassedOver: true}, Parts: 1}}}
			}
			for i := range count {
				if !yield(sample[i%len(sample)].Preview, nil) {
					return
				}
			}
		}
	}
}

type standIn struct {
	Preview
	rank string
}

// addStandIn keeps the figures of the previews with the lowest ranks.
func addStandIn(sample []standIn, p Preview) []standIn {
	rank := source.Rank(p.ID)
	place, _ := slices.BinarySearchFunc(sample, rank, func(s standIn, rank string) int { return strings.Compare(s.rank, rank) })
	p.Document, p.Text, p.Images = source.Document{Kind: p.Kind, PassedOver: true}, "", make([]llm.Image, len(p.Images))
	sample = slices.Insert(sample, place, standIn{p, rank})
	return sample[:min(len(sample), PreviewSample)]
}
