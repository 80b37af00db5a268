package cli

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
