# SPDX-License-Identifier: MIT
# What the suites that mount volumes share. Each volume goes away with the scratch folder.

DOORS='shim library supervisor'

# new_volume TYPE FOLDER [TMPFS_OPTIONS | EXT4_SIZE]: mounts an empty one that belongs to the user.
new_volume() {
	local image=$SCRATCH/$1.image
	as_user mkdir -p "$2"
	if [[ $1 == tmpfs ]]; then
		mount -t tmpfs -o "mode=755${3:+,$3}" belay-test "$2"
	else
		need "mkfs.$1"
		truncate -s "$([[ $1 == ext4 ]] && echo "${3:-32M}" || echo 320M)" "$image"
		"mkfs.$1" -q "$image" >/dev/null
		mount -o loop "$image" "$2"
		[[ $1 != ext4 ]] || rmdir "$2/lost+found"
	fi
	chown "$TEST_UID:$TEST_GID" "$2"
}

user_shell() {
	as_user sh -ec "$1"
}

# remove_by DOOR PATH...
remove_by() {
	case $1 in
	shim) as_user belay run --preload-only -- rm -rf "${@:2}" ;;
	library) as_user belay run --preload-only -- /bin/rm -rf "${@:2}" ;;
	supervisor) as_user belay run -- busybox rm -rf "${@:2}" ;;
	esac
}

# fileops_by DOOR ARGUMENT...: the shims only remove, so theirs is the library's.
fileops_by() {
	if [[ $1 == supervisor ]]; then
		as_user belay run -- fileops-static "${@:2}"
	else
		as_user belay run --preload-only -- fileops "${@:2}"
	fi
}

# shellcheck disable=SC2120 # Some suites pass options.
undo_all() {
	as_user belay undo --since 1h --yes "$@"
}

# round_trip PATH...: through each door, they go, and undo brings this folder back as it was.
round_trip() {
	local before door
	before=$(snapshot .)
	for door in $DOORS; do
		echo "through the $door"
		remove_by "$door" "$@"
		assert_missing "$@"
		undo_all
		assert_snapshot "$before" .
	done
}
