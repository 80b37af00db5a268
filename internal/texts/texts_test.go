package texts

import "testing"

func TestCharactersStayWhole(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Truncate("größe", 5), "größe"},
		{Truncate("größe", 3), "grö…"},
		{TruncateBytes("größe", 7, "…"), "größe"},
		{TruncateBytes("größe", 4, "…"), "grö…"},
		{TruncateBytes("größe", 3, ""), "gr"},
		{Capitalise("état civil"), "État civil"},
		{Capitalise(""), ""},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
