package extract

import "testing"

func TestADocumentIsBlamedOnlyForCrashesWhileAlone(t *testing.T) {
	died := Attempt{Call: Call{Model: "a"}, Outcome: Interrupted, WorkerDied: true}
	stopped := Attempt{Call: Call{Model: "a"}, Outcome: Interrupted}
	cameBack := Attempt{Call: Call{Model: "a"}, Outcome: "rate_limited"}

	for name, c := range map[string]struct {
		attempts []Attempt
		want     Quarantine
	}{
		"one crash":                  {[]Attempt{died}, NoQuarantine},
		"two crashes":                {[]Attempt{died, died}, WithFewOthers},
		"three crashes":              {[]Attempt{died, died, died}, Alone},
		"four crashes":               {[]Attempt{died, died, stopped, died, died}, Alone},
		"stops are not crashes":      {[]Attempt{stopped, stopped, stopped, stopped, stopped}, NoQuarantine},
		"a call that ends clears it": {[]Attempt{died, died, died, died, cameBack, died}, NoQuarantine},
	} {
		r := newRig(mustCompile(t, laptops()))
		r.attempts = c.attempts
		if call, ok := r.next().(CallModel); !ok || call.Quarantine != c.want || call.Purpose != First {
			t.Errorf("%s: got %+v, want a first try with company %d", name, r.next(), c.want)
		}
	}

	r := newRig(mustCompile(t, laptops()))
	r.attempts = []Attempt{died, died, died, died, died}
	if got := r.play(); got != "rejected internal" {
		t.Errorf("after five crashes: got %s, want rejected internal", got)
	}
}
