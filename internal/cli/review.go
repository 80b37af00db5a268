package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/config"
	"winnow/internal/jobs"
	"winnow/internal/local"
	"winnow/internal/store/report"
	"winnow/internal/web"
)

const (
	reviewTokenVariable = "WINNOW_REVIEW_TOKEN"
	shortestReviewToken = 16
)

func (a *invocation) reviewCommand() *cobra.Command {
	var listen, by string
	command := &cobra.Command{
		Use:   "review",
		Short: "Serve a page to watch batches, correct and replay rejects, and audit records",
		Long: `Serve a page to watch batches, correct and replay rejects, and audit records, until stopped.
It prints a link that signs you in with a new token. With a token of your own in ` + reviewTokenVariable + `,
which any address but loopback needs, it prints the bare URL, and visitors are asked for the token.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.review(listen, by) },
	}
	command.Flags().StringVar(&listen, "listen", "127.0.0.1:7468", "the `address` to serve at; a bare port is on loopback")
	command.Flags().StringVar(&by, "by", "", "the `name` that corrections and verdicts are stored under (default: your user name)")
	return command
}

func (a *invocation) review(listen, by string) error {
	token := strings.TrimSpace(os.Getenv(reviewTokenVariable))
	address, err := reviewAddress(listen, token)
	if err != nil {
		return usage(err)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return usagef("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	if err := a.connectToExisting(local.Need{NATS: a.hasQueue(), Postgres: true}); err != nil {
		return err
	}

	shown := *listener.Addr().(*net.TCPAddr)
	if shown.IP.IsUnspecified() {
		shown.IP = net.IPv4(127, 0, 0, 1)
	}
	link := "http://" + shown.String()
	if token == "" { // the user's own token outlives this process, so it is never printed
		token = rand.Text()
		link = web.SignInLink(link, token)
	}
	fmt.Fprintln(a.stdout, link)
	a.sayf("The review page is up. Ctrl-C stops it.")
	defer a.announceStop()()
	return web.Serve(a.stop, a.abort, listener, web.Options{
		Ledger: a.ledger, Project: reviewedProject{a}, Token: token, Reviewer: whoIs(by), Log: a.log,
	})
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

// reviewedProject serves the page's requests, many at once. So whatever loads
// the config does it on a copy of the app.
type reviewedProject struct{ *invocation }

func (p reviewedProject) Batches(task, name string) ([]report.BatchSummary, error) {
	return p.batches(task, cmp.Or(name, p.batch))
}

func (p reviewedProject) Notes(batch report.BatchSummary) []string { return p.batchNotes(batch) }

func (p reviewedProject) Flags() string { return p.placeFlags() }

func (p reviewedProject) Config() (*config.Config, error) {
	own := *p.invocation
	_, _, err := own.taskIfConfigured("")
	return own.config, err
}

func (p reviewedProject) PrepareReplay(address jobs.Address, replay app.Replay, dry bool) (app.Run, func(), error) {
	if p.queue == nil {
		return app.Run{}, nil, errors.New("a replay needs the queue: start `winnow review` with --nats-url too")
	}
	own := *p.invocation
	own.batch, own.closers = address.Batch, nil
	run, err := own.planReplay(address.Task, replayFlags{
		Replay: replay, dryRun: dry, worker: workerFlags{ackWait: defaultAckWait, maxHeld: defaultMaxHeld},
	})
	if err != nil {
		own.close()
		return run, nil, err
	}
	run.Queue, run.Ledger = p.queue, p.ledger
	return run, own.close, nil
}
