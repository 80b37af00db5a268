package accuracy

import "testing"

func TestCount(t *testing.T) {
	var (
		once     = Treatment{Times: 1, Version: "v1"}
		twice    = Treatment{Times: 2, Version: "v1"}
		reread   = Treatment{Times: 1, Version: "v2"}
		byLarger = Treatment{Times: 2, Version: "v1", ReplayModel: "large"}
	)
	rest := func(treatments ...Treatment) (all []Unsampled) {
		for _, treatment := range treatments {
			all = append(all, Unsampled{Treatment: treatment})
		}
		return all
	}
	mended := func(by Treatment) Sampled { return Sampled{Treatment: by, Right: true, EverWrong: true} }
	for name, c := range map[string]struct {
		document Sampled
		rest     []Unsampled
		want     Tally
	}{
		"right":                           {Sampled{Treatment: once, Right: true}, rest(once), Tally{Judged: 1, Right: 1}},
		"wrong":                           {Sampled{Treatment: once, EverWrong: true}, rest(once), Tally{Judged: 1}},
		"right twice":                     {Sampled{Treatment: twice, Right: true}, rest(once), Tally{Judged: 1, Right: 1}},
		"wrong, with a record to judge":   {Sampled{Treatment: twice, EverWrong: true, Changed: true}, rest(twice), Tally{Judged: 1, Changed: 1}},
		"right, with a record to judge":   {Sampled{Treatment: twice, Right: true, Changed: true}, rest(twice), Tally{Judged: 1, Right: 1, Changed: 1}},
		"mended alone":                    {mended(twice), rest(once), Tally{Judged: 1, RightSinceRedone: 1}},
		"mended with a part of the batch": {mended(twice), rest(twice, once), Tally{Judged: 1, RightSinceRedone: 1}},
		"mended alone and for free":       {mended(reread), rest(once), Tally{Judged: 1, RightSinceRedone: 1}},
		"mended by a model of its own":    {mended(byLarger), rest(twice), Tally{Judged: 1, RightSinceRedone: 1}},
		"mended with the whole batch":     {mended(twice), rest(twice), Tally{Judged: 1, Right: 1}},
		"mended, and all were judged":     {mended(twice), nil, Tally{Judged: 1, Right: 1}},
		"wrong, then rejected alone":      {Sampled{Treatment: twice, EverWrong: true, NoRecord: true}, rest(once), Tally{Judged: 1}},
		"wrong, then rejected in a redo":  {Sampled{Treatment: twice, EverWrong: true, NoRecord: true}, rest(twice), Tally{}},
		"right, then rejected":            {Sampled{Treatment: twice, Right: true, NoRecord: true}, rest(once), Tally{}},
		"right, in a batch that has grown": {
			Sampled{Treatment: once, Right: true}, []Unsampled{{once, 2}, {twice, 1}}, Tally{Judged: 1, Right: 1, Missed: 3},
		},
	} {
		if got := Count([]Sampled{c.document}, c.rest); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
