# SPDX-License-Identifier: MIT
# The checks of scripts/check-install, in order: later ones use what earlier ones built. They add a
# user, install a package and remove headers, so they run only in that script's throw-away root.
# shellcheck disable=SC2016 # The guarded shell expands them.
set -euo pipefail
: "${THROWAWAY_ROOT:?run scripts/check-install}"

readonly TESTER=belay-tester
MAKEFLAGS="-s -j$(nproc)"
export HOME=/home/$TESTER MAKEFLAGS
readonly CLONE="$HOME/my clone" UNPACKED=$HOME/unpacked
readonly ODD_PREFIX="$HOME/my tools: \$LIB" APART=$HOME/apart

fail() {
	echo "$*" >&2
	return 1
}

as_user() {
	setpriv --reuid "$TESTER" --regid "$TESTER" --clear-groups "$@"
}

# refuses WORDS COMMAND...: it fails, and says WORDS.
refuses() {
	local output
	if output=$("${@:2}" 2>&1); then
		fail "should have failed: ${*:2}"
	fi
	[[ $output == *"$1"* ]] || fail "expected to find: $1"$'\n'"in: $output"
}

# An accident through each door, its undo, and the doctor's word.
guards_and_undoes() {
	local belay=$1
	cd "$(as_user mktemp -d -p "$HOME")"
	as_user sh -c 'mkdir tree; for name in tree/leaf linked written; do echo kept >$name; done'
	as_user "$belay" run -- sh -ec \
		'test "$(command -v rm)" != /usr/bin/rm; rm -r tree; /bin/rm linked; echo new >written'
	[[ $(ls) == written ]] || fail "the accident did not happen"
	as_user "$belay" undo --run last --yes
	[[ $(cat tree/leaf linked written) == $'kept\nkept\nkept' ]] || fail "undo did not restore"
	as_user "$belay" doctor
}

# The gate lists the policy's connections without connecting, for a run and outside one.
works_in_full() {
	guards_and_undoes "$1"
	printf '%s\n' '[s3 data]' 'endpoint = http://127.0.0.1:9' 'bucket = data' | as_user tee policy.ini
	as_user "$1" run --config policy.ini -- s3 ls | grep s3://data
	as_user "$1" call --config policy.ini webfile_list | grep s3://data
}

a_clone_builds() {
	useradd --create-home --user-group "$TESTER"
	chown -R "$TESTER:" /belay-source
	cd /belay-source
	as_user git init --quiet
	as_user git add --force .
	as_user git -c user.name=test -c user.email=test@localhost commit --quiet --message test
	as_user git clone file:///belay-source "$CLONE"
	cd "$CLONE"
	as_user autoreconf -i
	as_user ./configure --prefix="$HOME/.local" CFLAGS=-O0
	as_user make install
	[[ -z $(as_user git status --porcelain) ]] || fail "not ignored: $(as_user git status --short)"
}

the_tarball_lacks_no_tracked_file() {
	cd "$CLONE"
	as_user make dist
	as_user mkdir "$UNPACKED"
	as_user tar -x --strip-components=1 -C "$UNPACKED" -f belay-*.tar.gz
	as_user touch forgotten
	as_user git add forgotten
	refuses forgotten as_user make distdir
}

destdir_and_uninstall_leave_nothing() {
	local stage="$HOME/staging area" before left
	cd "$CLONE"
	before=$(find "$HOME/.local" -printf '%p %T@\n')
	as_user make install DESTDIR="$stage"
	diff -r "$HOME/.local" "$stage$HOME/.local"
	as_user make uninstall DESTDIR="$stage"
	left=$(cd "$stage$HOME" && find . ! -type d -o -name '*belay*')
	[[ -z $left ]] || fail "left behind: $left"
	[[ $(find "$HOME/.local" -printf '%p %T@\n') == "$before" ]] || fail "DESTDIR was ignored"
}

it_installs_in_other_layouts() {
	cd "$CLONE"
	as_user make install prefix="$HOME/my tools: moved"
	as_user mv "$HOME/my tools: moved" "$ODD_PREFIX"
	# Only the paths that configure was told lead from this bin to the other parts.
	as_user mkdir -p "$APART/elsewhere/bin"
	as_user ln -s elsewhere/bin "$APART/bin"
	as_user ./configure --prefix="$APART" --libdir="$APART/lib/x86_64-linux-gnu" \
		--libexecdir="$HOME/lib exec" CFLAGS=-O0
	as_user make install
}

a_package_is_built_without_root() {
	local library dependencies
	cd "$HOME"
	dependencies=$(dpkg-deb --field "$(as_user "$CLONE/scripts/deb")" Depends)
	for library in libc6 libcjson libcurl libexpat libinih libisal libmicrohttpd libseccomp libssh2 \
		libssl libxxhash libyaml; do
		[[ $dependencies == *"$library"* ]] || fail "no $library in: $dependencies"
	done
}

each_runs_with_the_checkout_gone() {
	rm -r "$CLONE" /belay-source
	works_in_full "$HOME/.local/bin/belay"
	works_in_full "$APART/bin/belay"
	# With the folders that it was told of gone, it must find its parts beside itself.
	rm -r "$HOME"/.local/{bin,lib,libexec} "$APART" "$HOME/lib exec"
	as_user ln -s "$ODD_PREFIX/bin/belay" "$HOME/link-to-belay"
	works_in_full "$HOME/link-to-belay"
}

the_package_installs_runs_and_goes() {
	local paths path
	dpkg --no-triggers --install "$HOME"/belay_*.deb
	dpkg --verify belay | (! grep -v ' /usr/share/\(doc\|man\)/')
	works_in_full /usr/bin/belay
	test -e /usr/share/bash-completion/completions/belay -a -e /usr/share/zsh/vendor-completions/_belay
	mapfile -t paths < <(dpkg --listfiles belay | grep belay)
	dpkg --no-triggers --remove belay
	for path in /usr/bin/belay "${paths[@]}"; do
		[[ ! -e $path ]] || fail "left behind: $path"
	done
}

configure_names_the_missing_packages() {
	local packages='libcurl4-openssl-dev libssh2-1-dev libssl-dev libexpat1-dev libyaml-dev' module
	for module in libcurl libssh2 libcrypto expat yaml-0.1; do
		rm "$(pkg-config --variable=pcfiledir $module)/$module.pc"
	done
	rm -rf /usr/include/{,*-linux-gnu/}{curl,libssh2*.h,openssl,expat*.h,yaml.h} \
		/usr/lib/*-linux-gnu/lib{curl,ssh2,crypto,expat,yaml}.{so,a}
	cd "$UNPACKED"
	refuses "apt-get install $packages"$'\n' as_user ./configure
}

the_tarball_builds_the_local_half_without_them() {
	cd "$UNPACKED"
	as_user ./configure --disable-remote --enable-werror --prefix="$HOME/.local" CFLAGS=-O0
	as_user make install
	as_user make check-programs
	make check TESTS_ONLY='local-only help'
	rm -r "$UNPACKED"
	guards_and_undoes "$HOME/.local/bin/belay"
}

for check in a_clone_builds the_tarball_lacks_no_tracked_file destdir_and_uninstall_leave_nothing \
	it_installs_in_other_layouts a_package_is_built_without_root each_runs_with_the_checkout_gone \
	the_package_installs_runs_and_goes configure_names_the_missing_packages \
	the_tarball_builds_the_local_half_without_them; do
	SECONDS=0
	# Not `$check || ...`, which would turn -e off inside it.
	set +e
	(set -ex && $check) >/tmp/output 2>&1
	status=$?
	set -e
	if ((status != 0)); then
		tail -n 60 /tmp/output
		fail "not ok install: ${check//_/ }"
	fi
	echo "ok install: ${check//_/ } ($SECONDS s)"
done
