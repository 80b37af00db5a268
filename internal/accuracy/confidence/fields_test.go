package confidence

import (
	"slices"
	"testing"
)

func TestAFieldIsWeakOnlyBeyondChance(t *testing.T) {
	labels := func(field string, right bool, n int) []label {
		return slices.Repeat([]label{{observation: &observation{phrase: phrase{field: field}}, right: right}}, n)
	}
	fields := fieldsOf(slices.Concat(labels("size", false, 3), labels("cap", false, 1), labels("brand", true, 20)), 0.8)
	if fields[0].Field != "size" || !fields[0].IsWeak || fields[1].Field != "cap" || fields[1].IsWeak || fields[2].IsWeak {
		t.Errorf("got %+v, want size as the only weak field, and then cap", fields)
	}
}
