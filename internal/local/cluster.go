//go:build unix

package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"winnow/internal/wait"
)

// tuning is added to a new cluster's postgresql.conf, where its owner can change it.
const tuning = `
# Winnow's ledger is many small writes. fsync and synchronous_commit stay on.
shared_buffers = 256MB
wal_buffers = 16MB
max_wal_size = 2GB
checkpoint_timeout = 15min
max_connections = 200
jit = off

# The details of an error may quote a document.
log_error_verbosity = terse
log_checkpoints = off
`

const accessRules = "host all all " + loopback + "/32 scram-sha-256\n"

// A cluster runs Postgres's programs on the data directory's database files.
type cluster struct {
	dir     layout
	bin     string // the folder of the programs
	account account
	lock    *os.File
}

// openCluster finds programs that fit the cluster, and takes its lock.
func openCluster(ctx context.Context, dir layout, binaries search) (*cluster, error) {
	c := &cluster{dir: dir}
	major, err := clusterVersion(dir)
	if err != nil {
		return nil, err
	}
	if c.account, err = postgresAccount(); err != nil {
		return nil, err
	}
	if c.bin, err = binaries.pick(major, c.account.versionOf); err != nil {
		return nil, err
	}
	if c.lock, err = lockCluster(ctx, dir); err != nil {
		return nil, err
	}
	return c, nil
}

// close leaves the lock to the processes that were started.
func (c *cluster) close() { _ = c.lock.Close() }

// clusterVersion is the major version that made the cluster, or 0 if there is none yet.
func clusterVersion(dir layout) (int, error) {
	if _, err := os.Stat(dir.cluster()); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	data, err := os.ReadFile(filepath.Join(dir.cluster(), "PG_VERSION"))
	if err == nil {
		var major int
		if major, err = strconv.Atoi(strings.TrimSpace(string(data))); err == nil {
			return major, nil
		}
	}
	return 0, fmt.Errorf("%s is not a Postgres database (%w): move it away, or choose another --data-dir", dir.cluster(), err)
}

// create makes the cluster under another name, so that it is either whole or absent.
func (c *cluster) create(ctx context.Context, password string) error {
	staging := c.dir.newCluster()
	if err := c.initdb(ctx, staging); err != nil {
		return errors.Join(err, os.RemoveAll(staging))
	}
	conf := filepath.Join(staging, "postgresql.conf")
	defaults, err := os.ReadFile(conf)
	if err != nil {
		return err
	}
	if err := writeDurably(conf, append(defaults, tuning...)); err != nil {
		return err
	}
	if err := writeDurably(filepath.Join(staging, "pg_hba.conf"), []byte(accessRules)); err != nil {
		return err
	}
	if err := c.execute(ctx, staging, "CREATE DATABASE "+userName, passwordStatement(password)); err != nil {
		return err
	}
	return renameDurably(staging, c.dir.cluster())
}

func (c *cluster) initdb(ctx context.Context, path string) (err error) {
	// Sorting by bytes is fast, and the same after a system upgrade. A UTF-8
	// ctype makes lower() and ILIKE work beyond ASCII, but its name varies.
	for _, ctype := range []string{"C.UTF-8", "en_US.UTF-8", "C"} {
		if err := errors.Join(os.RemoveAll(path), os.Mkdir(path, 0o700)); err != nil {
			return err
		}
		err = c.run(ctx, path, "", "initdb",
			"--username="+userName, "--auth=reject", "--encoding=UTF8", "--locale=C", "--lc-ctype="+ctype)
		if err == nil || ctx.Err() != nil {
			break
		}
	}
	return err
}

func passwordStatement(password string) string {
	return "ALTER ROLE " + userName + " PASSWORD '" + strings.ReplaceAll(password, "'", "''") + "'"
}

// execute runs statements while no server does, keeping them out of the log.
func (c *cluster) execute(ctx context.Context, path string, statements ...string) error {
	return c.run(ctx, path, strings.Join(statements, "\n")+"\n", "postgres", "--single",
		"-c", "exit_on_error=on", "-c", "log_min_error_statement=panic", "-c", "log_statement=none",
		"-c", "password_encryption=scram-sha-256", "template1")
}

func (c *cluster) run(ctx context.Context, path, input, program string, args ...string) error {
	p, err := c.start(path, input, program, args...)
	if err == nil {
		defer p.stop()
		err = p.wait(ctx)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", program, err)
	}
	return nil
}

// serve starts the server and waits until it accepts connections, however long its recovery takes.
func (c *cluster) serve(ctx context.Context, port int) (*process, error) {
	args := []string{"-c", "listen_addresses=" + loopback, "-c", "port=" + strconv.Itoa(port), "-c", "unix_socket_directories="}
	if runtime.GOOS == "darwin" {
		// There the default leaves a commit in the drive's cache.
		args = append(args, "-c", "wal_sync_method=fsync_writethrough")
	}
	server, err := c.start(c.dir.cluster(), "", "postgres", args...)
	if err != nil {
		return nil, fmt.Errorf("postgres: %w", err)
	}
	for server.running() {
		if file := readPidFile(c.dir); file.ready && file.pid == server.cmd.Process.Pid {
			return server, nil
		}
		if err := wait.For(ctx, pollEvery); err != nil {
			server.stop()
			return nil, err
		}
	}
	if server.err == nil {
		return nil, errors.New("postgres was shut down while starting")
	}
	return nil, fmt.Errorf("postgres: %w", server.err)
}

// start starts one of Postgres's programs on the cluster at path.
func (c *cluster) start(path, input, program string, args ...string) (*process, error) {
	if err := c.account.takeOwnership(path); err != nil {
		return nil, err
	}
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer folder.Close()

	cmd := c.account.command(filepath.Join(c.bin, program), args...)
	cmd.ExtraFiles = []*os.File{c.lock, folder}
	if c.account.isOtherUser() {
		// The account may not enter the folders above, and they are not ours
		// to open up. A path through the inherited folder passes none of them.
		path = "/proc/self/fd/4"
	}
	cmd.Env = append(cmd.Env, "PGDATA="+path)
	cmd.Stdin = strings.NewReader(input)
	return startProcess(cmd, c.dir.postgresLog())
}
