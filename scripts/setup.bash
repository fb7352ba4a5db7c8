# SPDX-License-Identifier: MIT
# What the other scripts share: installing Debian packages and building. Nothing here reads
# standard input or writes standard output, which belong to the command that scripts/try runs.
set -euo pipefail

top=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
missing=()

say() {
	echo "scripts/${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

# quietly COMMAND...: show its output only if it fails.
quietly() {
	local log
	log=$("$@" </dev/null 2>&1) && return
	printf '%s\n' "$log" >&2
	die "failed: $*"
}

# want PACKAGE PROBE...: PACKAGE is missing unless PROBE succeeds. Asking for the thing itself
# leaves alone a copy that came from another source. The tests see only the system's PATH.
want() {
	PATH=/usr/bin:/bin:/usr/sbin:/sbin:/usr/local/bin "${@:2}" </dev/null &>/dev/null ||
		missing+=("$1")
}

# want_programs PROGRAM[:PACKAGE]...
want_programs() {
	local pair
	for pair; do
		want "${pair#*:}" command -v "${pair%:*}"
	done
}

links_with() {
	echo 'int main(void) { return 0; }' | cc "$@" -x c -o /dev/null -
}

want_build_tools() {
	want_programs cc:gcc make autoconf automake pkg-config
	want libc6-dev links_with
	want libinih-dev pkg-config inih
	want libcjson-dev pkg-config libcjson
	want zlib1g-dev pkg-config zlib
	want libmd-dev pkg-config libmd
	want libseccomp-dev pkg-config libseccomp
	want libxxhash-dev pkg-config libxxhash
	want libcurl4-openssl-dev pkg-config libcurl
	want libssh2-1-dev pkg-config libssh2
	want libssl-dev pkg-config libcrypto
	want libexpat1-dev pkg-config expat
	want libisal-dev pkg-config libisal
	want libyaml-dev pkg-config yaml-0.1
	want libmicrohttpd-dev pkg-config libmicrohttpd
}

# The tests start their own sshd. Debian's service stays down, now and at boot, while this exists.
keep_sshd_from_starting() {
	local flag=/etc/ssh/sshd_not_to_be_run create=(install -D -m 644 /dev/null)
	[[ $EUID == 0 ]] || create=(sudo "${create[@]}")
	say "creating $flag, so that no SSH service starts"
	quietly "${create[@]}" "$flag"
}

install_missing() {
	local package others=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -y)
	((${#missing[@]})) || return 0
	command -v apt-get >/dev/null || die "install the equivalents of: ${missing[*]}"
	say "installing ${missing[*]}"
	if [[ $EUID != 0 ]]; then
		command -v sudo >/dev/null || die "sudo is missing; as root: apt-get install ${missing[*]}"
		apt=(sudo "${apt[@]}")
	fi
	# One unreachable source fails the update, though the packages may come from another.
	(quietly "${apt[@]}" update) || true
	for package in "${missing[@]}"; do
		if [[ $package == busybox-static ]]; then
			# It stands in for the package busybox: the only removal that is allowed.
			quietly "${apt[@]}" install --no-install-recommends "$package"
		else
			[[ $package != openssh-server ]] || keep_sshd_from_starting
			others+=("$package")
		fi
	done
	quietly "${apt[@]}" install --no-install-recommends --no-remove "${others[@]}"
	missing=()
}

# npm_modules DIRECTORY PACKAGE@VERSION...: installs them there, once, and prints their node_modules.
npm_modules() {
	if [[ ! -e $1/installed || $(<"$1/installed") != "${*:2}" ]]; then
		say "installing ${*:2} in $1"
		mkdir -p "$1"
		(umask 022 && quietly npm install --prefix "$1" --ignore-scripts --no-audit --no-fund "${@:2}") ||
			exit
		echo "${*:2}" >"$1/installed"
	fi
	echo "$1/node_modules"
}

# Autoconf refuses a build folder once the source tree has itself been configured.
usual_build_folder() {
	if [[ -e $top/config.status ]]; then echo "$top"; else echo "$top/build"; fi
}

# build FOLDER [CONFIGURE_OPTION...]: configure if that has not been done, then make.
build() (
	mkdir -p "$1"
	cd "$1"
	# Two terminals may start scripts/try at once.
	exec 9<"$top"
	flock 9
	if [[ ! -e Makefile || ! -e $top/configure ]]; then
		say "building in $1"
		quietly autoreconf -i "$top"
		# A relative path keeps the checkout's own name, spaces and all, out of the Makefile.
		quietly "$(realpath --relative-to=. "$top")/configure" "${@:2}"
	fi
	quietly make -j"$(nproc)"
)
