package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

const inLaptops = "?task=laptops&batch=default"

// leased is the id of the document that a person has a live lease on.
func (p *project) leased(person string) string {
	return p.query(`
		SELECT coalesce(string_agg(document_id, ' '), '') FROM winnow_private.review_lease l JOIN winnow_private.job j ON j.id = l.job
		WHERE person = '` + person + `' AND expires_at > now()`)
}

func (p *project) letLapse(person string) {
	p.query(`UPDATE winnow_private.review_lease SET expires_at = expires_at - interval '5 minutes' WHERE person = '` + person + `' RETURNING job`)
}

func TestTwoPeopleJudgeValuesAndAuditAtOnce(t *testing.T) {
	p := newProject(t, settings{})
	p.provider.script(func(c call) reply { return giving(c, fmt.Sprintf(`{"name":%q,"weight_kg":1.5}`, markup)) })
	p.run(p.listings(2)).exits(0)
	d := p.desk()
	ann := d.browser("Ann").opens("/values" + inLaptops).shows("This batch has no certificate")
	p.certify("50%").exits(1)

	ann.reloads().shows("0 of 4 drawn values judged")
	ben := d.browser("Ben").opens("/values" + inLaptops).shows("Is this value right?")
	anns, bens := p.leased("Ann"), p.leased("Ben")
	equal(t, "they have one record", anns == bens, false)
	ann.reloads().shows("From " + anns)

	// Ben's verdicts wait for Ann's, which was drawn first.
	ben.types("y").shows("Not counted yet: 1 verdict").types("n").shows("All that is left is with Ann").shows("You judged a value wrong")
	ben.types("u").shows("Not counted yet: 1 verdict").types("y").shows("All that is left is with Ann")
	p.wantRows(`SELECT state, sampled FROM certificates`, "waiting|0")

	// Her page renews the lease when she comes back to it, unless it has gone to somebody else.
	const comesBack = `dispatchEvent(new Event("focus"))`
	p.letLapse("Ann")
	ann.reads(comesBack)
	await(t, "a renewal", func() bool { return p.leased("Ann") == anns })
	p.letLapse("Ann")
	ben.types("j").shows("From " + anns)
	ann.reads(comesBack)
	ann.shows("Ben has this record open")

	ben.types("e").awaits(`document.activeElement.matches("#correction :is(input, textarea)")`).
		fills("#correction :is(input:not([type=hidden]), textarea)", "42").saves().shows("You corrected a value")
	ann.types("y").shows("Your verdict was not saved")
	ben.types("y").shows("Certified").shows("nothing is left to do")
	p.wantRows(`SELECT state, sampled, wrong, corrected_values, held_values FROM certificates`, "certified|4|1|1|0")
	ben.types("u").shows("3 of 4").types("u").shows("2 of 4")
	p.wantRows(`SELECT count(*) FROM corrections`, "0")

	ben.opens("/audit" + inLaptops).shows("Valid is not the same as right")
	p.letLapse("Ben")
	ann.opens("/audit" + inLaptops).has("[data-key=y]")
	hard := p.leased("Ann")
	ben.reloads().has("[data-key=y]").types("y").shows("All that is left is with Ann").shows("Not counted yet: 1 verdict")
	p.letLapse("Ann")
	ben.types("j").shows(hard).has("[data-key=n]").types("n").shows("1 of 2 audited").shows("Nothing to audit")
}

func TestHeldAndWrongValuesAreQueuedForEachPerson(t *testing.T) {
	p, _ := newBatchToCertify(t, 3, 100)
	p.certify("99%", "--sample", "1").exits(1)
	ann, ben := p.desk().colleague("Ann"), p.desk().colleague("Ben") // of two processes

	page := ann.gets("/values" + inLaptops)
	lacks(t, "a drawn value's page", strings.ToLower(page.page), "confidence", "held", "readings")
	page = ann.submits(page, ".verdicts", "verdict", "wrong")
	contains(t, "the end of a sample", page.page, "This sample cannot certify the batch", "Judge the held values", "Correct 1 wrong value")

	const held = "/values" + inLaptops + "&queue=held"
	skip := regexp.MustCompile(`formaction="[^"]*(/skip[^"]*)"`).FindStringSubmatch(ann.gets(held).page)[1]
	skipped := p.leased("Ann")
	ann.posts(strings.ReplaceAll(skip, "&amp;", "&"), nil)
	ben.gets(held)
	equal(t, "what Ben is handed", p.leased("Ben"), skipped)
	contains(t, "a record that is opened by its link", ann.gets("/job"+inLaptops+"&id="+skipped).page, "<bdi>Ben</bdi> has this record open")
	ben.posts("/signout", nil)
	equal(t, "Ben's leases after signing out", p.leased("Ben"), "")

	page = ann.gets("/values" + inLaptops + "&queue=wrong")
	field := regexp.MustCompile(`name="(v/[^"]*)"`).FindStringSubmatch(page.page)[1]
	refused := ann.submits(page, "#correction", field, "")
	equal(t, "the status of a correction that breaks a rule", refused.status, http.StatusUnprocessableEntity)
	contains(t, "the way on", ann.submits(refused, "#correction", field, "", "whole", "1").page, "Your correction is filled in")
	contains(t, "the end of the queue", ann.submits(page, "#correction", field, "42").page, "Nothing is left to correct")
	stale := ann.submits(page, "#correction", field, "43")
	equal(t, "the status of a correction from an old page", stale.status, http.StatusConflict)
	contains(t, "that page", stale.page, `value="43"`)
	p.wantRows(`SELECT value #>> '{}', judged_by FROM field_values WHERE verdict IS NOT NULL`, "42|Ann")
}

func TestTheNextRejectIsOneThatNobodyHasOpen(t *testing.T) {
	p := newProject(t, settings{})
	p.provider.script(func(c call) reply { return giving(c, `{}`) })
	p.run(p.listings(3)).exits(0)
	ids := strings.Fields(p.query(`SELECT string_agg(id, ' ' ORDER BY job) FROM rejects`))
	d := p.desk()
	ann, ben := d.colleague("Ann"), d.colleague("Ben")
	ann.gets("/job" + inLaptops + "&id=" + ids[1])
	equal(t, "Ben's next", ben.gets("/beside"+inLaptops+"&id="+ids[0]).url.Query().Get("id"), ids[2])
	contains(t, "Ann's next", ann.gets("/beside"+inLaptops+"&id="+ids[1]).page, "is with <bdi>Ben</bdi>")
}
