package testenv

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"winnow/internal/local"
)

// startPostgres returns the URL of the test binary's one Postgres server. It has to be a
// package variable, because the testing package has no other way from TestMain to a test.
var startPostgres = func() (string, error) { return "", errors.New("the package's TestMain must call testenv.Main") }

// Postgres returns the URL of a new, empty database, which is dropped when the
// test ends. The server is started on first use, and stopped by Main.
//
// With WINNOW_TEST_POOLED set, the URL goes through [PgBouncer], so that any test can be tried behind a pooler.
func Postgres(t testing.TB) string {
	t.Helper()
	if os.Getenv("WINNOW_TEST_POOLED") != "" {
		return PgBouncer(t, DirectPostgres(t))
	}
	return DirectPostgres(t)
}

// DirectPostgres is [Postgres] for a test that needs a session of its own.
func DirectPostgres(t testing.TB) string {
	t.Helper()
	admin, err := startPostgres()
	must(t, "start Postgres", err)
	database, err := url.Parse(admin)
	must(t, "read the database's URL", err)
	name := "test_" + strings.ToLower(rand.Text())
	must(t, "create a database", execute(admin, "CREATE DATABASE "+name+" TEMPLATE template0"))
	t.Cleanup(func() {
		if err := execute(admin, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)"); err != nil {
			t.Errorf("drop the database: %v", err)
		}
	})
	database.Path = "/" + name
	return database.String()
}

// Role makes a login that has no privileges, and returns its name and its URL for the same database.
// It lasts as long as the server, since roles belong to no database.
func Role(t testing.TB, databaseURL string) (name, roleURL string) {
	t.Helper()
	name, password := "role_"+strings.ToLower(rand.Text()), rand.Text()
	err := execute(databaseURL, "SET password_encryption = 'scram-sha-256'; CREATE ROLE "+name+" LOGIN PASSWORD '"+password+"'")
	must(t, "create a role", err)
	address, err := url.Parse(databaseURL)
	must(t, "read the database's URL", err)
	address.User = url.UserPassword(name, password)
	return name, address.String()
}

func execute(databaseURL, statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgconn.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	return errors.Join(conn.Exec(ctx, statement).Close(), conn.Close(ctx))
}

// sharePostgres makes the server available to tests, and returns the function that stops it.
func sharePostgres() (stop func() error) {
	var dir string
	var services *local.Services
	startPostgres = sync.OnceValues(func() (_ string, err error) {
		if dir, err = os.MkdirTemp("", "winnow-test-"); err != nil {
			return "", err
		}
		if services, err = local.Open(context.Background(), dir, local.Need{Postgres: true}, nil); err != nil {
			return "", err
		}
		return services.DatabaseURL, nil
	})
	return func() (err error) {
		if services != nil {
			err = services.Close()
		}
		return errors.Join(err, os.RemoveAll(dir))
	}
}
