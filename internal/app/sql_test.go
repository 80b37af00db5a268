package app

import "testing"

func TestTheAddressThatPsqlGets(t *testing.T) {
	for address, want := range map[string]string{
		"postgres://u:secret@db/app?default_query_exec_mode=exec&pool_max_conns=2&sslmode=require": "postgres://u@db/app?sslmode=require",
		"postgres://u@db/app?options=-c%20jit%3Doff&statement_cache_capacity=0&password=secret":    "postgres://u@db/app?options=-c%20jit%3Doff",
		"pool_max_conns=2 host=db password='secret' dbname=pool_a":                                 "host=db dbname=pool_a",
	} {
		if got, password := withoutPassword(withoutDriverSettings(address)); got != want || password != "secret" {
			t.Errorf("%s gives %q and the password %q, want %q", address, got, password, want)
		}
	}
}

func TestWithoutPassword(t *testing.T) {
	for address, want := range map[string][2]string{
		"postgres://me:p%40ss@db/ledger?sslmode=require": {"postgres://me@db/ledger?sslmode=require", "p@ss"},
		"postgres://db/ledger?password=secret&user=me":   {"postgres://db/ledger?user=me", "secret"},
		"postgres://me@db/ledger":                        {"postgres://me@db/ledger", ""},
		`host=db password='a \' b' user=me`:              {"host=db user=me", "a ' b"},
		`password=s3cret host=db`:                        {"host=db", "s3cret"},
	} {
		if rest, password := withoutPassword(address); [2]string{rest, password} != want {
			t.Errorf("%s: got %q and %q, want %q", address, rest, password, want)
		}
	}
}
