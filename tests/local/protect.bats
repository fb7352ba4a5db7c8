# SPDX-License-Identifier: MIT
# belay survives its own accident: a run cannot change the stores, the config or belay itself.
# shellcheck disable=SC2016 # The guarded shell expands what is in single quotes.
load ../lib/helpers
load ../lib/library

setup() {
	enter_scratch
	STORE=$XDG_DATA_HOME/belay/trash
	CONFIG=$XDG_CONFIG_HOME/belay/belay.ini
	make_files kept file
	preloaded /bin/rm kept
}

# assert_refused OPERATION...: one operation of fileops.
assert_refused() {
	local way said
	for way in preloaded supervised bare; do
		said=$("$way" fileops "$@" 2>&1)
		assert_contains "$said" "belay's own files can only be changed from outside" || return
		assert_contains "$said" "$1: Operation not permitted" || return
	done
}

assert_untouchable() {
	assert_refused unlink "$1" && assert_refused overwrite "$1" x &&
		assert_refused truncate "$1" 0 && assert_refused rename "$1" moved &&
		assert_refused rename file "$1" && assert_refused exchange file "$1" &&
		assert_refused link "$1" alias && assert_refused chmod "$1" 0
}

install_at_home() {
	cp -R "$PREFIX" "$HOME/prefix"
	PATH=$HOME/prefix/bin:$PATH LIBRARY=$HOME/prefix/lib/belay/libbelay.so
}

@test "a kept file cannot be touched" {
	assert_untouchable "$(find "$STORE/blobs" -type f)"
}

@test "a journal cannot be touched, even through a link" {
	ln -s "$(find "$STORE/journal" -type f)" link
	assert_untouchable "$(readlink link)"
	assert_refused overwrite link x
}

@test "a volume's store cannot be touched, nor moved with its folder" {
	make_files "$OTHER/kept"
	preloaded /bin/rm "$OTHER/kept"
	assert_refused unlink "$(find "$OTHER"/.belay-trash-*/blobs -type f)"
	assert_refused rename "$OTHER"/.belay-trash-* "$OTHER/moved"
}

@test "belay.ini cannot be touched or added to" {
	configure 'max_copy = 1M'
	assert_untouchable "$CONFIG"
	refute preloaded sh -c 'echo "exclude = /" >>"$0"' "$CONFIG"
}

@test "an absent belay.ini cannot be planted" {
	mkdir ready
	assert_refused mkdir "${CONFIG%/*}"
	assert_refused symlink "$PWD/ready" "${CONFIG%/*}"
	assert_refused rename ready "${CONFIG%/*}"
	mkdir "${CONFIG%/*}"
	assert_refused create "$CONFIG" x
	assert_refused link file "$CONFIG"
	ln -s "$CONFIG" dangling
	assert_refused overwrite dangling x
}

@test "a process cannot plant belay.ini by renaming its own temporary" {
	mkdir "${CONFIG%/*}"
	preloaded fileops create own x rename own "$CONFIG"
	assert_missing "$CONFIG"
}

@test "a belay.ini that links into a dotfiles folder is protected at both ends" {
	mkdir ../dotfiles "${CONFIG%/*}"
	echo '[trash]' >../dotfiles/settings
	ln -s "$HOME/dotfiles/settings" "$CONFIG"
	assert_untouchable ../dotfiles/settings
	assert_refused unlink "$CONFIG"
	assert_refused rename ../dotfiles moved
}

@test "a linked config folder is protected, and the rest of the dotfiles are not" {
	mkdir -p ../dotfiles/belay
	make_files ../dotfiles/vimrc
	rmdir "$XDG_CONFIG_HOME"
	ln -s dotfiles "$XDG_CONFIG_HOME"
	assert_refused unlink "$XDG_CONFIG_HOME"
	assert_refused create ../dotfiles/belay/belay.ini x
	preloaded /bin/rm ../dotfiles/vimrc
}

@test "a file given by --config is protected" {
	echo '[trash]' >own.ini
	refute belay run --config own.ini -- /bin/rm own.ini
	assert_exists own.ini
}

@test "installed files that the user owns cannot be touched" {
	install_at_home
	assert_untouchable "$LIBRARY"
	assert_refused unlink ../prefix/bin/belay
	assert_refused unlink ../prefix/libexec/belay/shims/rm
	assert_refused rename ../prefix moved
}

@test "the folders above them cannot be moved" {
	assert_refused rename ../.local moved
	assert_refused rename ../.config moved
	assert_refused rename "$HOME" "$SCRATCH/moved"
}

@test "rm -rf ~ takes everything else, and undo brings it back" {
	local rm way before
	install_at_home
	configure 'max_copy = 1M'
	make_files ../.profile ../.local/share/notes
	cd "$SCRATCH"
	before=$(snapshot home | grep -v share/belay)
	for way in preloaded supervised; do
		for rm in rm /bin/rm; do
			refute "$way" "$rm" -rf "$HOME"
			assert_missing home/project home/.profile home/.local/share/notes
			undo
			assert_equal "$(snapshot home | grep -v share/belay)" "$before"
		done
	done
}

@test "what rm -rf ~ says does not grow with the trash, and it takes look-alikes" {
	local way
	mkdir many
	make_files many/{1..100} "$OTHER"/{1..100}
	preloaded /bin/rm many/* "$OTHER"/*
	cd "$SCRATCH"
	for way in preloaded supervised bare; do
		mkdir -p home/project/{blobs,journal,index}/full
		mkdir -p "home/project/$(printf '%0200d/' {1..30})blobs"
		run -1 "$way" rm -rf "$HOME" "$OTHER"
		assert_contains "$output" "belay's own files can only be changed from outside"
		((${#lines[@]} < 20)) || fail "${#lines[@]} lines"
		assert_missing home/project
	done
	assert_equal "$(preloaded find "$OTHER/.belay-trash-$EUID" -path '*/blobs/*' -type f | wc -l)" 100
}

@test "git clean and git stash pass over a store in the project" {
	need git
	local way
	cd "$OTHER"
	git init -q
	git config user.name test && git config user.email test@localhost
	git commit -q --allow-empty -m first
	for way in preloaded supervised; do
		make_files notes .env
		undoable "$way" git clean -ffdx
		assert_exists ".belay-trash-$EUID"
		"$way" git stash -q --all
		assert_equal "$(git ls-tree -r --name-only 'stash^3')" $'.env\nnotes'
	done
}

@test "trash delete and trash empty are refused inside a run, whatever the environment" {
	local way id
	id=$(logged id)
	for way in preloaded supervised bare; do
		run -77 "$way" belay trash delete "$id" --yes
		run -77 "$way" env -i HOME="$HOME" "$PREFIX/bin/belay" trash empty --yes
	done
	undo
	assert_file kept kept
}

@test "undo works from inside a run" {
	preloaded sh -c 'rm file; belay undo --yes'
	assert_file file file
}
