package e2e

import (
	"net/http"
	"net/url"
	"path"
	"syscall"
	"testing"
)

const thisBatch = "?task=laptops&batch=default"

func TestEachWhoFollowsTheLinkGivesHerOwnName(t *testing.T) {
	p := newMixedMorning(t)
	_, link := p.startReview()
	operator, other := newVisitor(t), newVisitor(t)

	first, second := operator.opens(link.String()), other.opens(link.String())
	contains(t, "the first visitor's form", first.page, "Who is reviewing?", `name="name" value="reviewer"`)
	contains(t, "the second visitor's form", second.page, "Who is reviewing?", `name="name" value=""`)
	ada := colleague{other, "http://" + link.Host + path.Dir(second.url.Path)}
	equal(t, "a document, before she has a name", ada.gets(rejectedJob).status, http.StatusUnauthorized)
	equal(t, "a name of spaces", ada.submits(second, "main form", "name", " \t\u200b").status, http.StatusUnprocessableEntity)
	ada.submits(second, "main form", "name", "  Ada \n Byron ")

	for _, view := range []string{"/batches", "/overview", "/rejects", "/audit", "/waiting", "/values", "/replay", "/unknown"} {
		contains(t, view, ada.gets(view+thisBatch).page, `<bdi id="reviewer">Ada Byron</bdi>`, "Sign out")
	}
	contains(t, "the link, once she has a name", ada.opens(link.String()).page, "5 documents", "Ada Byron")

	saved := ada.submits(ada.gets(rejectedJob), "#record", "record", record(5))
	p.wantRows("SELECT corrected_by FROM corrections", "Ada Byron")
	contains(t, "the page after saving", saved.page, "Saved <bdi>d5")
	lacks(t, "that page, reloaded", ada.opens(saved.url.String()).page, "Saved <bdi>")
	lacks(t, "an address that claims a save", ada.gets("/rejects"+thisBatch+"&saved=d5").page, "Saved <bdi>")
}

func TestASessionOutlastsARestartUnlessSheHasSignedOut(t *testing.T) {
	p := newMixedMorning(t)
	p.env = append(p.env, "WINNOW_REVIEW_TOKEN=a-token-of-some-length", "XDG_CACHE_HOME="+t.TempDir())
	first := p.desk()
	ada, bob := first.colleague("Ada"), first.colleague("Bob")
	contains(t, "her name in another case", first.colleague("ADA").gets("/batches").page, `id="reviewer">Ada<`)

	site, err := url.Parse(bob.site + "/")
	must(t, err)
	bobsCookies := bob.client.Jar.Cookies(site)
	contains(t, "the page after signing out", bob.submits(bob.gets("/batches"), "#signout").page, "Link or token")
	bob.client.Jar.SetCookies(site, bobsCookies)
	equal(t, "his old cookie", bob.gets("/batches").status, http.StatusUnauthorized)

	first.process.signal(syscall.SIGTERM).exits(0)
	ada.site = p.desk().origin + path.Dir(site.Path)
	bob.site = ada.site
	contains(t, "her page after the restart", ada.gets("/batches").page, `id="reviewer">Ada<`)
	equal(t, "his old cookie after the restart", bob.gets("/batches").status, http.StatusUnauthorized)
}

func TestThePageStartsBeforeAnythingHasRun(t *testing.T) {
	p := newLocalProject(t, settings{})
	ada := p.desk().colleague("Ada")
	contains(t, "the first page", ada.gets("/").page, "No batches yet")
	contains(t, "a tab", ada.gets("/rejects"+thisBatch).page, "This could not be found", "All batches")
	p.winnow("show", "d1").exits(2).says("nothing has run here")

	run := p.run(p.listings(3))
	await(t, "the run to end", func() bool {
		equal(t, "the list while the run starts", ada.gets("/batches").status, http.StatusOK)
		return run.hasExited()
	})
	run.succeedsWith(3)
	contains(t, "the first page after the run", ada.gets("/").page, "3 documents")
	contains(t, "a document", ada.gets("/job"+thisBatch+"&id=d2").page, "weighs")
}
