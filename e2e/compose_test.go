package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/nats-io/nats-server/v2/server"
)

func TestTheComposeServicesConfirmOnlyWhatIsOnDisk(t *testing.T) {
	content, err := os.ReadFile("../docker-compose.yml")
	must(t, err)
	var file struct {
		Services map[string]struct{ Command []string }
		Configs  map[string]struct{ Content string }
	}
	must(t, yaml.UnmarshalWithOptions(content, &file, yaml.AllowDuplicateMapKey())) // as after a merge key
	contains(t, "Postgres's command", strings.Join(file.Services["postgres"].Command, " "), "fsync=on", "synchronous_commit=on")

	const password = "1e5f00d" // NATS would take it for a number, were it not quoted
	config := filepath.Join(t.TempDir(), "nats.conf")
	must(t, os.WriteFile(config, regexp.MustCompile(`\$\{NATS_PASSWORD.*?\}`).ReplaceAll([]byte(file.Configs["nats"].Content), []byte(password)), 0o600))
	options, err := server.ProcessConfigFile(config)
	must(t, err)
	equal(t, "NATS syncs before it confirms", options.SyncAlways, true)
	equal(t, "NATS's password", options.Password, password)
}
