//go:build unix

package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"winnow/internal/wait"
)

// database keeps the Postgres server running, from its first use until stop.
type database struct {
	dir      layout
	settings *settingsFile
	log      *slog.Logger

	mu       sync.Mutex
	server   *process // nil until it is first needed
	endpoint endpoint
}

// ensure starts the server unless it is running, creating the cluster if there is none.
func (d *database) ensure(ctx context.Context, req request) (endpoint, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if ctx.Err() != nil || d.server != nil && d.server.running() {
		return d.endpoint, context.Cause(ctx)
	}
	// Once the URL has been given out, every start must keep the port and the database.
	req.Resume = req.Resume || d.server != nil
	if err := d.start(ctx, req); err != nil {
		return endpoint{}, err
	}
	d.log.Info("ready", "port", d.endpoint.Port, "pid", d.server.cmd.Process.Pid)
	go d.restartOnExit(ctx, d.server, req)
	return d.endpoint, nil
}

// restartOnExit starts the server again if it dies before ctx ends.
func (d *database) restartOnExit(ctx context.Context, server *process, req request) {
	err := server.wait(ctx)
	for delay := minRetryDelay; wait.For(ctx, delay) == nil; delay = min(2*delay, maxRetryDelay) {
		d.log.Warn("starting again", "after", err)
		if _, err = d.ensure(ctx, req); err == nil {
			return
		}
	}
}

func (d *database) start(ctx context.Context, req request) error {
	saved, err := d.settings.load()
	if err != nil {
		return err
	}
	exists := HasDatabase(string(d.dir))
	if !exists && req.Resume {
		return fmt.Errorf("%s was deleted while in use", d.dir.cluster())
	}
	c, err := openCluster(ctx, d.dir, req.Binaries)
	if err != nil {
		return err
	}
	defer c.close()

	at := saved.Postgres
	at.Password = cmp.Or(at.Password, rand.Text())
	switch {
	case !exists:
		d.log.Info("creating the database", "binaries", c.bin)
		err = c.create(ctx, at.Password)
	case saved.Postgres.Password == "":
		err = c.execute(ctx, d.dir.cluster(), passwordStatement(at.Password))
	}
	if err != nil {
		return err
	}
	var server *process
	at.Port, err = onPort(at.Port, req.Resume, func(port int) (err error) {
		server, err = c.serve(ctx, port)
		return err
	})
	if err != nil {
		return err
	}
	if err := d.settings.update(func(s *settings) { s.Postgres = at }); err != nil {
		server.stop()
		return err
	}
	d.server, d.endpoint = server, at
	return nil
}

func (d *database) stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.server != nil {
		d.server.stop()
	}
}

// stopOrphans stops what an earlier supervisor left running, even if we never needed Postgres.
func (d *database) stopOrphans() {
	if statOrNil(d.dir.postgresLock()) == nil {
		return
	}
	lock, err := lockCluster(context.Background(), d.dir)
	if err == nil {
		err = lock.Close()
	}
	if err != nil && !errors.Is(err, errForeignServer) {
		d.log.Warn("processes are left", "error", err)
	}
}
