package task

import (
	"slices"
	"testing"
)

func TestListsOfModels(t *testing.T) {
	p := Policy{
		Models: []Model{{Name: "a"}, {Name: "b"}}, RetryModel: &Model{Name: "r"}, FallbackOnUnavailable: true,
		Cache: &Cache{Semantic: &Semantic{Model: Model{Name: "e"}}},
	}
	waitsOutOutages := p
	waitsOutOutages.FallbackOnUnavailable = false

	for name, tt := range map[string]struct{ got, want []string }{
		"the models that write records":    {p.ModelNames(), []string{"a", "b", "r"}},
		"all models":                       {p.AllModelNames(), []string{"a", "b", "r", "e"}},
		"first choices":                    {p.FirstChoices(), []string{"a", "b"}},
		"first choices with no fallback":   {waitsOutOutages.FirstChoices(), []string{"a"}},
		"one model in place of the others": {p.WithOnlyModel(Model{Name: "x"}).AllModelNames(), []string{"x", "e"}},
		"the models that take the re-asks": {[]string{p.ReaskModel(0).Name, p.ReaskModel(1).Name}, []string{"r", "b"}},
	} {
		if !slices.Equal(tt.got, tt.want) {
			t.Errorf("%s: got %v, want %v", name, tt.got, tt.want)
		}
	}
}
