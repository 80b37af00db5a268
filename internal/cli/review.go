package cli

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/web"
)

const (
	reviewTokenVariable = "WINNOW_REVIEW_TOKEN"
	shortestReviewToken = 16
)

func (inv *invocation) reviewCommand() *cobra.Command {
	var listen, by string
	command := &cobra.Command{
		Use:   "review",
		Short: "Serve a page to watch batches, correct and replay rejects, and audit records",
		Long: `Serve a page to watch batches, correct and replay rejects, and audit records, until stopped.
It prints a link with a new token, and each visitor gives a name. With a token of your own in ` + reviewTokenVariable + `,
which any address but loopback needs, it prints the bare URL, and visitors are asked for the token.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return inv.review(listen, by) },
	}
	command.Flags().StringVar(&listen, "listen", "127.0.0.1:7468", "the `address` to serve at; a bare port is on loopback")
	command.Flags().StringVar(&by, "by", "", "the `name` that the link offers to its first visitor, and that scripts act under (default: your user name)")
	return command
}

func (inv *invocation) review(listen, by string) error {
	token := strings.TrimSpace(os.Getenv(reviewTokenVariable))
	address, err := reviewAddress(listen, token)
	if err != nil {
		return app.Invalid(err)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return app.Invalidf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	if inv.project.HasRun() { // otherwise the page waits for a first run
		if err := inv.project.Connect(inv.stop); err != nil {
			return err
		}
	}

	shown := *listener.Addr().(*net.TCPAddr)
	if shown.IP.IsUnspecified() {
		shown.IP = net.IPv4(127, 0, 0, 1)
	}
	link, sessionFolder := "http://"+shown.String(), ""
	if token == "" { // the user's own token outlives this process, so it is never printed
		token = rand.Text()
		link = web.SignInLink(link, token)
	} else {
		sessionFolder = inv.lastingSessionFolder()
	}
	fmt.Fprintln(inv.stdout, link)
	inv.sayf("The review page is up. Ctrl-C stops it.")
	defer inv.announceStop()()
	return web.Serve(inv.stop, inv.abort, listener, web.Options{
		Project: inv.project, OnlyBatch: inv.batch, Token: token, Operator: authorName(by), SessionFolder: sessionFolder, Log: inv.log,
	})
}

// lastingSessionFolder is empty if the user has no cache that can be written.
func (inv *invocation) lastingSessionFolder() string {
	cache, err := os.UserCacheDir()
	folder := filepath.Join(cache, "winnow", "sessions")
	if err == nil {
		err = os.MkdirAll(folder, 0o700)
	}
	if err != nil {
		inv.log.Info("visitors will have to sign in again after a restart", "why", err)
		return ""
	}
	return folder
}

// reviewAddress resolves an address, and refuses one that other machines could reach unless the user has given a token.
func reviewAddress(listen, token string) (*net.TCPAddr, error) {
	if !strings.Contains(listen, ":") {
		listen = ":" + listen
	}
	if strings.HasPrefix(listen, ":") {
		listen = "127.0.0.1" + listen
	}
	const advice = "such as one from `openssl rand -hex 24`"
	switch address, err := net.ResolveTCPAddr("tcp", listen); {
	case err != nil:
		return nil, fmt.Errorf("--listen: %w", err)
	case token != "" && len(token) < shortestReviewToken:
		return nil, fmt.Errorf("%s needs at least %d characters, %s", reviewTokenVariable, shortestReviewToken, advice)
	case token == "" && !address.IP.IsLoopback():
		return nil, fmt.Errorf("other machines can reach %s, so set %s to a token, %s", listen, reviewTokenVariable, advice)
	default:
		return address, nil
	}
}
