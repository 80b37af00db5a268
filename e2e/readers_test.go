package e2e

import (
	"fmt"
	"testing"
)

// threeReadings has spare read beside main, and judge read where they differ.
func threeReadings(task string) settings {
	return settings{
		task:  "readers: [spare], tiebreak: judge, " + task,
		spare: "}\n  judge: {<<: *model, model: judge, ",
	}
}

// misreading gives a valid record with the wrong weight.
func misreading(c call) reply {
	return giving(c, fmt.Sprintf(`{"name":"Acme-%d","weight_kg":99}`, c.doc))
}

func misreadBy(model string, doc int) func(call) reply {
	return when(func(c call) bool { return c.model == model && c.doc == doc }, misreading)
}

const selectAgreed = `
	SELECT id, record ->> 'weight_kg', count, agreed ->> 'name', agreed ->> 'weight_kg'
	FROM results JOIN winnow_private.current_readings USING (job) ORDER BY id`

func TestReadersOutvoteTheFirstModel(t *testing.T) {
	p := newProject(t, threeReadings(""))
	p.provider.script(misreadBy("main", 2))

	p.run(p.listings(2)).succeedsWith(2)
	p.wantAttempts("d1", "main first accepted", "spare reader accepted")
	p.wantAttempts("d2", "main first accepted", "spare reader accepted", "judge tiebreak accepted")
	p.wantRows("SELECT reading FROM attempts WHERE id = 'd2' ORDER BY n", "lead", "reader 1", "tiebreak")
	p.wantRows(selectAgreed, "d1|1.5|2|2|2", "d2|2.5|3|3|2")
	p.wantRows("SELECT fallback_rate = 0 FROM batches", "t")
}
