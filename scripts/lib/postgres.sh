# shellcheck shell=bash
# Makes sure that winnow will find Postgres's server binaries.
# shellcheck source=scripts/lib/install.sh
source scripts/lib/install.sh

# Postgres refuses to run as root, and the user who runs it instead cannot
# enter root's cache folder. So root's copy goes elsewhere.
conda_postgres=$cache/postgres
((EUID != 0)) || conda_postgres=/opt/winnow/postgres

ensure_postgres() {
	have_system_postgres || install_postgres || die "Could not install Postgres. Install it with one of:" \
		"  sudo apt-get install postgresql" \
		"  sudo dnf install postgresql-server" \
		"  brew install postgresql@17" \
		"or set WINNOW_POSTGRES_BIN to the folder that holds initdb."
}

# The semantic cache's tests need pgvector, which few distributions have. So they
# run on conda-forge's Postgres, unless WINNOW_POSTGRES_BIN names another.
ensure_postgres_with_pgvector() {
	[[ -n ${WINNOW_POSTGRES_BIN:-} ]] && return
	if conda_postgres; then
		export WINNOW_POSTGRES_BIN=$conda_postgres/bin
	else
		ensure_postgres
	fi
}

conda_postgres() { conda_env "$conda_postgres" postgresql=18 pgvector; }

have_system_postgres() {
	[[ -n ${WINNOW_POSTGRES_BIN:-} ]] || have initdb && return
	# The commonest of the places in internal/local/binaries.go.
	local folder
	for folder in /usr/lib/postgresql/*/bin /usr/pgsql-*/bin /usr/libexec/postgresql[0-9]* \
		/opt/homebrew/opt/postgresql*/bin /usr/local/opt/postgresql*/bin; do
		[[ -x $folder/initdb ]] && return
	done
	return 1
}

install_postgres() { conda_postgres || apt_install postgresql; }

# The tests start a PgBouncer of their own. Like Postgres, it refuses to run as root.
ensure_pgbouncer() {
	[[ -n ${WINNOW_TEST_PGBOUNCER:-} ]] || have pgbouncer && return
	local prefix=${conda_postgres%/*}/pgbouncer
	apt_unpack "$prefix" pgbouncer || return
	export WINNOW_TEST_PGBOUNCER=$prefix/pgbouncer
	cat >"$WINNOW_TEST_PGBOUNCER" <<-SCRIPT
		#!/bin/sh
		LD_LIBRARY_PATH=\$(echo "$prefix"/usr/lib/*-linux-*) exec "$prefix/usr/sbin/pgbouncer" "\$@"
	SCRIPT
	chmod 755 "$WINNOW_TEST_PGBOUNCER"
}
