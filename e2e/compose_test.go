package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
)

func composeCommand(t *testing.T, service string) []string {
	t.Helper()
	content, err := os.ReadFile("../docker-compose.yml")
	must(t, err)
	var file struct {
		Services map[string]struct{ Command []string }
	}
	must(t, yaml.UnmarshalWithOptions(content, &file, yaml.AllowDuplicateMapKey())) // as after a merge key
	return file.Services[service].Command
}

// composeNATS runs the Compose file's NATS service on loopback, and points later commands at it.
func (p *project) composeNATS(dataDir string) *process {
	p.t.Helper()
	const password = "made-for-this-test"
	args := composeCommand(p.t, "nats")
	args[slices.Index(args, "--listen")+1], args[slices.Index(args, "--data-dir")+1] = "127.0.0.1:0", dataDir
	server := p.command(args[0], args[1:]...)
	server.cmd.Env = append(server.cmd.Env, "WINNOW_NATS_PASSWORD="+password)
	server.start().awaitSaying("NATS is listening on")
	p.natsURL = "nats://winnow:" + password + "@" + regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(server.stderr.String())
	p.env = append(p.env, "WINNOW_NATS_URL="+p.natsURL)
	p.processes = p.processes[:len(p.processes)-1] // it must outlive the checks at the test's end
	p.t.Cleanup(func() {
		p.close()
		server.kill()
	})
	return server
}

func TestTheComposeServicesAreSafeByDefault(t *testing.T) {
	p := newProject(t, settings{})
	contains(t, "Postgres's command", strings.Join(composeCommand(t, "postgres"), " "), "fsync=on", "synchronous_commit=on")

	p.winnow("up", "nats", "--listen", "127.0.0.1:0").exits(2).says("WINNOW_NATS_PASSWORD")
	p.composeNATS("data")
	p.winnow("up", "nats", "--check").exits(0)
	_, address, _ := strings.Cut(p.natsURL, "@")
	p.winnow("up", "nats", "--check", "--nats-url", address).exits(1).says("Authorization Violation")
	p.run(p.listings(2)).succeedsWith(2)
}
