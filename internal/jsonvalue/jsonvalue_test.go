package jsonvalue

import "testing"

func TestIsEmpty(t *testing.T) {
	for value, want := range map[string]bool{
		`null`: true, `{}`: true, `[]`: true, `{"a":null,"b":""}`: true, `{"a": [ {"b": [null, ""]}, {} ] }`: true,
		`{"a":0}`: false, `{"a":false}`: false, `{"a":"null"}`: false, `[null,{"a":[{"b":"x"}]}]`: false,
	} {
		if got := IsEmpty([]byte(value)); got != want {
			t.Errorf("IsEmpty(%s) = %t", value, got)
		}
	}
}
