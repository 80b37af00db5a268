# shellcheck shell=bash
# Installs programs, as a rule into the cache folder and without root. An environment is
# marked once it is complete, so an interrupted install starts again.
# shellcheck source=scripts/lib/base.sh
source scripts/lib/base.sh

# conda_env PREFIX SPEC... installs conda-forge packages into a folder of their own.
conda_env() {
	local prefix=$1 spec=${*:2}
	[[ $(cat "$prefix/.installed" 2>/dev/null) == "$spec" ]] && return
	say "Installing $spec from conda-forge into $prefix."
	rm -rf "$prefix"
	conda_create "$@" >&2 && echo "$spec" >"$prefix/.installed"
}

# conda_create PREFIX SPEC... uses the machine's own client, or else brings one.
conda_create() {
	local client options=(create --yes --quiet --override-channels --channel conda-forge --prefix "$@")
	for client in micromamba mamba conda; do
		if have "$client"; then
			"$client" "${options[@]}"
			return
		fi
	done
	if have_python; then
		python_env rattler && "$cache/python-rattler/bin/python" scripts/conda_create.py "$@"
	else
		fetch_micromamba && "$cache/micromamba/micromamba" --root-prefix "$cache/micromamba" "${options[@]}"
	fi
}

# apt_install PACKAGE... is for root alone: nothing here asks for a password.
apt_install() {
	((EUID == 0)) && have apt-get || return
	say "Installing $* with apt-get."
	apt-get update -qq >&2 && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >&2
}

# apt_unpack PREFIX PACKAGE unpacks a Debian package, with the libraries that it needs and the
# machine lacks, into a folder. No script of the package runs, so no service is set up.
apt_unpack() {
	local prefix=$1 package=$2 libraries
	[[ -f $prefix/.installed ]] && return
	have apt-get || return
	say "Unpacking $package into $prefix."
	((EUID != 0)) || apt-get update -qq >&2 || return
	libraries=$(apt-get install --simulate --no-install-recommends "$package" | awk '$1 == "Inst" && $2 ~ /^lib/ { print $2 }')
	rm -rf "$prefix" && mkdir -p "$prefix" || return
	(
		cd "$prefix" || exit
		# shellcheck disable=SC2086 # one word for each library
		apt-get download -qq "$package" $libraries >&2 || exit
		for archive in *.deb; do
			dpkg-deb --extract "$archive" . && rm "$archive" || exit
		done
		touch .installed
	)
}

fetch_micromamba() {
	local releases=${MICROMAMBA_RELEASES:-https://github.com/mamba-org/micromamba-releases/releases/download}
	local file=$cache/micromamba/micromamba platform sum
	[[ -x $file ]] && return
	case $(uname -sm) in
	"Linux x86_64") platform=linux-64 sum=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3 ;;
	"Linux aarch64") platform=linux-aarch64 sum=9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7 ;;
	"Darwin arm64") platform=osx-arm64 sum=ec2a072f028e1a7cf20f3e2e74d5a8127cf5a5f27636375b5359811565f4e5be ;;
	*)
		say "No micromamba is pinned for $(uname -sm). Put micromamba, mamba or conda on PATH."
		return 1
		;;
	esac
	say "Downloading the installer micromamba (about 20 MB) from $releases."
	download "$releases/2.9.0-0/micromamba-$platform" "$file" "$sum" && chmod +x "$file"
}

# Debian's python3 comes without ensurepip, and cannot make an environment then.
have_python() {
	python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

# python_env NAME installs scripts/requirements/NAME.txt into $cache/python-NAME.
python_env() {
	local prefix=$cache/python-$1 requirements=scripts/requirements/$1.txt python=python3
	[[ -x $prefix/bin/python ]] && cmp -s "$requirements" "$prefix/.installed" && return
	if ! have_python; then
		conda_env "$cache/python" python=3.12 || return
		python=$cache/python/bin/python
	fi
	say "Installing the Python packages of $requirements into $prefix."
	"$python" -m venv --clear "$prefix" &&
		"$prefix/bin/python" -m pip install --quiet --disable-pip-version-check -r "$requirements" >&2 &&
		cp "$requirements" "$prefix/.installed"
}
