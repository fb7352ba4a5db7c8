# SPDX-License-Identifier: MIT
# belay diff. git is the judge of its patches.
# shellcheck disable=SC2016 # The guarded shell expands them.
load ../lib/helpers
load ../lib/trash

# All that a patch can hold.
state() {
	find . -name .git -prune -o ! -type d -printf '%p %y %l' \( -perm -u+x -printf x -o -true \) \
		-printf '\n' -type f -exec sha256sum {} + | sort
}

# round_trip SCRIPT: its patch leads back to the state before, and from there forward again.
round_trip() {
	local before after
	before=$(state)
	belay run -- bash -ec "$1"
	after=$(state)
	belay diff >"$SCRATCH/patch"
	git apply -R --whitespace=nowarn "$SCRATCH/patch"
	assert_equal "$(state)" "$before"
	git apply --whitespace=nowarn "$SCRATCH/patch"
	assert_equal "$(state)" "$after"
}

@test "text: edits, appends, CRLF, no final newline, empty files and whole trees" {
	seq 100 >long
	printf 'KEY=abc' >.env
	printf 'a\r\nb\r\n' >dos
	printf -- '-- x\n++ y\n\\ z\n' >markers
	mkdir -p tree/in
	printf unended >tree/in/a
	touch empty filled
	echo full >emptied
	round_trip 'sed -i "s/^5$/five/; /^90$/d" long; echo DEBUG=1 >>.env; printf "a\r\nc\r\n" >dos
		echo more >>markers; rm -r tree empty; mkdir -p new/in; echo x >new/in/b; touch new/empty
		echo now >filled; : >emptied'
}

@test "random edits of texts with few distinct lines give the fewest changed lines" {
	local fewest
	mkdir ../new
	python3 -IS - <<-'END'
		import random
		random.seed(1)
		for name in range(300):
		    words = range(random.choice([2, 5, 40]))
		    lines = random.choices(words, k=random.randrange(60))
		    for folder in ".", "../new":
		        with open(f"{folder}/{name}", "w") as file:
		            file.write("\n".join(map(str, lines)) + random.choice(["\n", "\n", ""]))
		        for _ in range(random.randrange(8)):
		            at = random.randrange(len(lines) + 1)
		            lines[at:at + random.randrange(4)] = random.choices(words, k=random.randrange(4))
	END
	fewest=$(diff --minimal -r . ../new | grep -c '^[<>]')
	round_trip 'cp ../new/* .'
	assert_equal "$(grep -cE '^[-+][0-9]*$' "$SCRATCH/patch")" "$fewest"
}

@test "large texts whose lines are shuffled, reversed or moved" {
	seq 20000 | tee shuffled reversed >moved
	seq 700000 >large
	round_trip 'shuf --random-source large -o shuffled shuffled; seq 20000 -1 1 >reversed
		{ seq 501 20000; seq 500; } >moved; sed -i 1~100000d large'
	assert_contains "$(belay diff --stat moved)" '500 insertions(+), 500 deletions(-)'
}

@test "hunks are as diff(1) writes them, and a new function is in one piece" {
	local expected
	{ printf '%s\n' 'f {' '}' '' 'h {' '}'; seq 40; } >file
	{ printf '%s\n' 'f {' g '}' '' 'g {' '}' '' 'h {' '}'; seq 40 | sed '9d; 16d; 24s/$/!/; $d'; } >../new
	expected=$(diff -u file ../new | tail -n +3)
	belay run -- cp ../new file
	assert_equal "$(belay diff | tail -n +4)" "$expected"
}

@test "binary files, of every length of a last line" {
	local n
	for n in {1..53} 100000; do { printf '\0' && head -c "$n" /dev/urandom; } >"f$n"; done
	echo text >becomes
	round_trip 'rm f? f[1-4]?; printf "\0\1" >>f100000; printf "\0new" | tee made >becomes; : >f50'
}

@test "modes, links, changes of type and renames" {
	seq 50 | tee script moved edited to-link >/dev/null
	printf '\0binary' >picture
	mkdir directory
	echo inner >directory/inner
	ln -s script link
	ln -s script to-file
	ln -s nowhere dangling
	round_trip 'chmod +x script; ln -sfn moved link; rm dangling to-file; echo file >to-file
		ln -sf script to-link; mv moved elsewhere; mv picture photo; mv edited renamed
		echo more >>renamed; mv directory other; ln -s ../x other/new'
	assert_contains "$(cat "$SCRATCH/patch")" $'rename from moved\nrename to elsewhere'
}

@test "a name that is given up and taken again, and two files that swap" {
	seq 10 >a
	seq 20 >left
	seq 30 >right
	mkdir src
	seq 40 >src/main.c
	echo file >kind
	round_trip 'mv a b; echo new >a; mv left t; mv right left; mv t right; mv src lib; mkdir src
		echo other >src/main.c; rm kind; mkdir kind; echo inner >kind/inner'
}

@test "names are exact for git, and stay text" {
	local name
	for name in 'two words' 'q"uote' 'back\slash' $'tab\t' $'new\nline\e[31m' $'latin\xe9' naïve -dash; do
		echo old >"./$name"
		touch "./$name.gone"
	done
	round_trip 'rm ./*.gone; for f in ./*; do echo new >"$f"; done; mv "two words" "three more words"'
	assert_lacks "$(cat "$SCRATCH/patch")" $'\e'
}

@test "paths start at the top of the repository, and neither .git nor other projects are in it" {
	git init -q .
	mkdir src
	echo old | tee src/a ../outside >/dev/null
	belay run -- sh -c 'echo new | tee src/a ../outside >/dev/null; git add .; git init -q src/nested'
	cd src
	run -0 --separate-stderr belay diff
	assert_equal "$(grep ^diff <<<"$output")" 'diff --git a/src/a b/src/a'
	# shellcheck disable=SC2154 # run sets it.
	assert_contains "$stderr" 'Left out: 1 file'
}

@test "--stat counts lines, and a path narrows it" {
	seq 3 >a
	printf '\0' >b
	belay run -- sh -c 'sed -i "s/2/two\nlines/" a; rm b'
	assert_matches "$(belay diff --stat)" ' a +\| +3 \+\+-.* 2 files changed, 2 insertions\(\+\), 1 deletion\(-\)'
	assert_matches "$(belay diff --stat b)" '^ b +\| Bin 1 -> 0 bytes. 1 file changed'
}

@test "on a terminal, contents cannot act on it and binary files are only named" {
	printf '\e[2Jx\n' >text
	printf '\0' >binary
	belay run -- rm text binary
	run -0 on_terminal 'NO_COLOR=1 belay diff' </dev/null
	assert_contains "$output" '-\x1b[2Jx'
	assert_contains "$output" 'Binary files differ'
	assert_lacks "$output" $'\e'
}

@test "a file that is too large for a patch is left out of it, and the status says so" {
	truncate -s 513M image
	echo old >small
	belay run -- sh -c 'echo new >small; echo y | dd of=image conv=notrunc status=none'
	run -1 --separate-stderr belay diff
	# shellcheck disable=SC2154 # run sets it.
	assert_contains "$stderr" 'lacks 1 file of over 512 MiB'
	git apply -R <<<"$output"
	assert_file small old
	assert_matches "$(belay diff --stat image)" 'image +\| Bin 537919488 '
}
