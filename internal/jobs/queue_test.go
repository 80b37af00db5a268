package jobs

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
)

func document(id string) Message { return Message{ID: id, Body: []byte("text")} }

func TestBindAndNamespaces(t *testing.T) {
	r := newRig(t)
	ok(t, r.Bind(t.Context(), "one"))
	ok(t, r.Bind(t.Context(), "one"))
	mentions(t, r.Bind(t.Context(), "two"), "another database")

	other := connect(t, Options{URL: r.conn.ConnectedUrl(), Namespace: "team-a"})
	ok(t, other.Bind(t.Context(), "two"))
	other.publish(products(), document("a"))
	equal(t, []uint64{r.held("WINNOW"), r.held("TEAM-A")}, []uint64{0, 1})

	march := Address{"products", "march"}
	stop, err := r.Announce([]string{"products"}, "")
	ok(t, err)
	equal(t, []bool{r.HasWorker(march), r.HasWorker(Address{"other", "march"}), other.HasWorker(march)}, []bool{true, false, false})
	stop()
	_, err = r.Announce([]string{"products"}, "march")
	ok(t, err)
	equal(t, []bool{r.HasWorker(march), r.HasWorker(products())}, []bool{true, false})
}

func TestAckedUpTo(t *testing.T) {
	r := newRig(t)
	r.publish(Address{"products", "other"}, document("earlier"))
	last := r.publish(products(), document("a"), document("b"))
	r.publish(products(), document("later"))
	passed := func() bool {
		passed, err := r.AckedUpTo(t.Context(), products(), last)
		ok(t, err)
		return passed
	}
	got := r.pull(products(), 2)
	ok(t, got[1].Ack(t.Context()))
	eventually(t, func() bool { return r.held("WINNOW") == 3 })
	equal(t, passed(), false)
	ok(t, got[0].Ack(t.Context()))
	eventually(t, passed)
}

func TestResetConsumersKeepsMessages(t *testing.T) {
	r := newRig(t)
	r.publish(products(), document("done"), document("held"), document("unread"))
	ok(t, r.pull(products(), 2)[0].Ack(t.Context()))
	eventually(t, func() bool { return r.held("WINNOW") == 2 })

	joined, err := r.Consumer(t.Context(), products(), time.Second)
	ok(t, err)
	equal(t, joined.AckWait(), time.Hour)

	ok(t, r.ResetConsumers(t.Context()))
	got := r.pull(products(), 2)
	equal(t, []string{r.read(got[0]).ID, r.read(got[1]).ID}, []string{"held", "unread"})
}

func TestOddSubjects(t *testing.T) {
	r := newRig(t)
	for _, subject := range []string{"a", "a.default", "a.default.2", "a.2026.03", "商品.三月/$x", "a.b*", "a.\xff", "a." + strings.Repeat("x", 201)} {
		_, err := r.js.Publish(t.Context(), "winnow.jobs."+subject, []byte("text"))
		ok(t, err)
	}
	backlog, err := r.Backlog(t.Context())
	ok(t, err)
	equal(t, backlog, map[Address]int64{{"a", "default"}: 2, {"a", "default.2"}: 1, {"a", "2026.03"}: 1, {"商品", "三月/$x"}: 1})
	for address, count := range backlog {
		r.pull(address, int(count))
	}
	for _, bad := range []Address{{"", "b"}, {"a.b", "c"}, {"a b", "c"}, {"a", ""}, {"a", "b."}, {"a", "b..c"}, {"a", ">"}, {"a", "b\r\nPUB"}} {
		mentions(t, bad.Validate(), "cannot name")
	}
}

// refuses checks that Open fails, and without repeating the password.
func refuses(t *testing.T, o Options) {
	t.Helper()
	_, err := Open(t.Context(), o, slog.New(slog.DiscardHandler))
	mentions(t, err, "NATS")
	equal(t, strings.Contains(err.Error(), "secret"), false)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func save(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	ok(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestPassword(t *testing.T) {
	t.Parallel()
	s := serve(t, &server.Options{Port: server.RANDOM_PORT, StoreDir: t.TempDir(), Username: "ann", Password: "secret/1"})
	with := func(password string) Options {
		return Options{URL: "nats://ann:" + password + "@" + s.Addr().String(), Namespace: "winnow"}
	}
	connect(t, with("secret%2F1")).publish(products(), document("a"))
	refuses(t, with("secret"))
	refuses(t, with("secret/1"))
}

func TestCredentialsFile(t *testing.T) {
	t.Parallel()
	operator, system, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	resolver := &server.MemAccResolver{}
	for _, key := range []nkeys.KeyPair{system, account} {
		claims := jwt.NewAccountClaims(must(key.PublicKey()))
		if key == account {
			claims.Limits.DiskStorage = jwt.NoLimit
		}
		ok(t, resolver.Store(claims.Subject, must(claims.Encode(operator))))
	}
	s := serve(t, &server.Options{
		Port: server.RANDOM_PORT, StoreDir: t.TempDir(),
		TrustedKeys: []string{must(operator.PublicKey())}, AccountResolver: resolver, SystemAccount: must(system.PublicKey()),
	})

	o := Options{URL: s.ClientURL(), Namespace: "winnow"}
	refuses(t, o)
	token := must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account))
	o.Credentials = save(t, must(jwt.FormatUserConfig(token, must(user.Seed()))))
	connect(t, o).publish(products(), document("a"))
}

func TestMutualTLS(t *testing.T) {
	t.Parallel()
	public, private, err := ed25519.GenerateKey(nil)
	ok(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, DNSNames: []string{"localhost"}}
	der := must(x509.CreateCertificate(rand.Reader, template, template, public, private))
	cert := save(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	key := save(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))}))
	trusted := x509.NewCertPool()
	trusted.AddCert(must(x509.ParseCertificate(der)))
	s := serve(t, &server.Options{Port: server.RANDOM_PORT, StoreDir: t.TempDir(), TLSTimeout: 30, TLSConfig: &tls.Config{
		Certificates: []tls.Certificate{must(tls.LoadX509KeyPair(cert, key))}, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert,
	}})

	refuses(t, Options{URL: s.ClientURL(), Namespace: "winnow", CA: cert})
	refuses(t, Options{URL: s.ClientURL(), Namespace: "winnow", Cert: cert, Key: key})
	connect(t, Options{URL: s.ClientURL(), Namespace: "winnow", CA: cert, Cert: cert, Key: key}).publish(products(), document("a"))
}
