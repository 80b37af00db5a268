package e2e

import (
	"strings"
	"testing"
)

const storedLogprobs = `SELECT DISTINCT coalesce(logprobs::text, 'none') FROM winnow_private.attempt WHERE outcome = 'accepted' AND job IS NOT NULL`

func asksForLogprobs(c call) bool { return c.body["logprobs"] != nil }

// rightWithLogprobs has a token for each byte, of which only the A of Acme is in doubt.
func rightWithLogprobs(c call) reply {
	r := right(c)
	for _, token := range strings.Split(r.content, "") {
		r.tokens = append(r.tokens, map[string]any{"token": token, "logprob": -0.5 * float64(strings.Count(token, "A"))})
	}
	return r
}

func TestTokenProbabilitiesAreStoredForEachValue(t *testing.T) {
	p := newProject(t, settings{main: "logprobs: true"})
	p.provider.script(when(asksForLogprobs, rightWithLogprobs))

	p.run(p.listings(3)).succeedsWith(3)
	p.wantRows(storedLogprobs, `{"name":-0.5,"weight_kg":0}`)
	p.winnow("check").exits(0).prints("and token probabilities")

	p.winnow("prune", "laptops", "--batch", "default", "--text", "--yes").exits(0)
	p.wantRows(storedLogprobs, "none")
}

func TestAskingForTokenProbabilitiesMakesNothingOutOfDate(t *testing.T) {
	p := newProject(t, settings{})
	p.provider.script(when(asksForLogprobs, rightWithLogprobs))
	p.run(p.listings(3)).succeedsWith(3)
	p.wantRows(storedLogprobs, "none")

	p.configure(settings{main: "logprobs: true"})
	p.run(p.listings(3), "--redo").succeedsWith(3)
	p.provider.wantCalls(3)
}

func TestAnEndpointThatRefusesTokenProbabilitiesIsAskedWithoutThem(t *testing.T) {
	for name, refusal := range map[string]reply{
		"400":      failure(400, "", "Logprobs is not enabled for this model"),
		"403":      failure(403, "", "You are not allowed to request logprobs from this model"),
		"nameless": failure(422, "", "Extra inputs are not permitted"),
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, settings{main: "logprobs: true, concurrency: 1"})
			p.provider.script(when(asksForLogprobs, always(refusal)))

			p.run(p.listings(3)).succeedsWith(3)
			p.provider.wantCalls(4)
			p.winnow("check").exits(0).prints("json_schema, but without the token probabilities")
		})
	}
}
