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

// shared is the test binary's one Postgres server. It has to be a package
// variable: the testing package has no other way from TestMain to a test.
var shared postgresServer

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
	admin, err := shared.start()
	if err != nil {
		t.Fatalf("start Postgres: %v", err)
	}
	database, err := url.Parse(admin)
	if err != nil {
		t.Fatal(err)
	}
	name := "test_" + strings.ToLower(rand.Text())
	if err := execute(admin, "CREATE DATABASE "+name+" TEMPLATE template0"); err != nil {
		t.Fatalf("create a database: %v", err)
	}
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
	if err := execute(databaseURL, "SET password_encryption = 'scram-sha-256'; CREATE ROLE "+name+" LOGIN PASSWORD '"+password+"'"); err != nil {
		t.Fatalf("create a role: %v", err)
	}
	address, err := url.Parse(databaseURL)
	if err != nil {
		t.Fatal(err)
	}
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

type postgresServer struct {
	mu       sync.Mutex
	allowed  bool // somebody will call stop
	dir      string
	services *local.Services
	err      error
}

func (s *postgresServer) allow() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.allowed = true
}

func (s *postgresServer) start() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.allowed {
		return "", errors.New("the package's TestMain must call testenv.Main")
	}
	if s.services == nil && s.err == nil {
		if s.dir, s.err = os.MkdirTemp("", "winnow-test-"); s.err == nil {
			s.services, s.err = local.Open(context.Background(), s.dir, local.Need{Postgres: true}, nil)
		}
	}
	if s.err != nil {
		return "", s.err
	}
	return s.services.DatabaseURL, nil
}

func (s *postgresServer) stop() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	if s.services != nil {
		err = s.services.Close()
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}
