# SPDX-License-Identifier: MIT
# Directories and wildcards, by scp and by the tools; rsync; and a whole day's work.
# shellcheck disable=SC2016 # Another shell expands them.
load ../lib/helpers
load ../lib/ssh

copy() {
	agent "$SCP" "$@"
}

# tree DIRECTORY: the names below it, on one line.
tree() {
	(cd "$1" && find . -mindepth 1 | LC_ALL=C sort | cut -c3- | xargs)
}

make_project() {
	mkdir -p app/{.git,empty,lib/__pycache__}
	echo new | tee app/{main.py,.git/HEAD,lib/util.py,lib/__pycache__/util.pyc} >/dev/null
}

@test "a directory and a file go up with one approval, and one undo takes them back" {
	local words=(-r --exclude .git --exclude __pycache__/ app notes gpu:work)
	with_root
	make_project
	echo new >notes
	ln -s /etc/passwd app/link
	mkdir "$WORK/app"
	echo old | tee "$WORK"/app/{main.py,theirs} >/dev/null
	run -75 copy "${words[@]}"
	assert_equal "$(belay pending --json | field 'len(j)')" 1
	belay approve "$(pending_id)"
	run -0 copy "${words[@]}"
	assert_equal "$(tree "$WORK")" 'app app/empty app/lib app/lib/util.py app/main.py app/theirs notes'
	assert_equal "$(<"$WORK/app/main.py")" new
	ROOT_AUTO=yes with_root
	belay undo --yes
	assert_equal "$(tree "$WORK") $(<"$WORK/app/main.py")" 'app app/main.py app/theirs old'
}

@test "a directory lands where OpenSSH's scp would put it" {
	ROOT_AUTO=yes with_root
	mkdir -p src/sub here
	touch src/sub/file
	copy -r src gpu:work/new
	copy -r src/ gpu:work/new
	copy -r src/. 'gpu:~/project/dot'
	copy -r src gpu:project/made/
	assert_equal "$(cd "$WORK" && find . -type f | LC_ALL=C sort | xargs)" \
		'./dot/sub/file ./made/src/sub/file ./new/src/sub/file ./new/sub/file'
	copy -r gpu:work/dot fresh
	copy -r "gpu:$WORK/dot/" here
	copy -r gpu:work/dot/. here
	copy -r gpu:work/dot gpu:work/twin
	assert_equal "$(tree fresh), $(tree here), $(tree "$WORK/twin")" \
		'sub sub/file, dot dot/sub dot/sub/file sub sub/file, sub sub/file'
	run -77 copy src/sub/file 'gpu:~/'
	belay check -- scp -r . gpu:work
	assert_contains "$(belay check -- scp src/sub/file 'gpu:~/project/x')" 'allowed: upload ssh://gpu:work/x'
}

@test "wildcards match on the host, and many files go as one request" {
	ROOT_AUTO=yes with_root
	mkdir -p in/skipped back "$WORK/other"
	touch in/{1..9}.log 'in/[x]*.log' in/x.log in/skipped/1.log in/left.txt
	copy in/[1-9].log 'in/[x]*.log' gpu:work
	assert_equal "$(tree "$WORK")" "$(echo {1..9}.log) [x]*.log other"
	copy 'gpu:work/[1-3].log' 'gpu:work/[x]*.log' back
	assert_equal "$(tree back)" '1.log 2.log 3.log [x]*.log'
	run -2 copy 'gpu:work/*.log' single
	run -1 copy 'gpu:~/project/[o9]*' back
	assert_contains "$output" 'add -r'
	assert_exists back/9.log
}

@test "many files go over one login if the server allows no more" {
	ROOT_AUTO=yes with_root
	mkdir many
	touch many/{1..30}
	agent bash -ec '"$1" many/1 gpu:work; mv "$2" "$2.off"; trap "mv $2.off $2" EXIT; "$1" -r many gpu:work' \
		bash "$SCP" "$SSH_SERVER/authorized"
	diff -r many "$WORK/many"
}

@test "-p keeps modes and times in each direction, and undo gives the old mode back" {
	ROOT_AUTO=yes with_root
	echo new | tee tool back >"$WORK/tool"
	chmod 600 "$WORK/tool" back
	chmod 777 tool
	touch -d @1000000000 tool
	copy -p tool gpu:work/
	assert_equal "$(stat -c '%a %Y' "$WORK/tool")" '777 1000000000'
	copy -p gpu:work/tool gpu:work/twin
	copy -p gpu:work/twin back
	assert_equal "$(stat -c '%a %Y' back)" '777 1000000000'
	chmod 640 tool
	touch -d @1100000000 tool
	copy -p tool gpu:work/twin
	belay undo --yes
	assert_equal "$(stat -c %a "$WORK/twin")" 777
}

@test "no link is followed out of the root, or written through" {
	ROOT_AUTO=yes with_root
	mkdir -p "$SSH_HOME/outside" "$WORK"/{results,real} up/{out,in}
	echo secret >"$SSH_HOME/outside/key"
	echo data >"$WORK/real/data"
	ln -s "$SSH_HOME/outside" "$WORK/results/out"
	ln -s "$SSH_HOME/outside/key" "$WORK/results/key"
	ln -s ../real/data "$WORK/results/data"
	ln -s ../real "$WORK/results/in"
	ln -s . "$WORK/results/loop"
	mkfifo "$WORK/results/pipe"
	run -0 copy -r gpu:work/results .
	assert_contains "$output" 'left out 5 items'
	assert_equal "$(tree results) $(<results/data)" 'data data'
	run -77 copy 'gpu:work/results/[dk]*' .
	assert_equal "$(<data)" data
	assert_missing key
	echo mine | tee up/out/key >up/in/data
	run -77 copy -r up/out gpu:work/results
	run -77 copy -r --exclude out up/. gpu:work/results
	touch up/{1..5}
	run -77 copy -r --exclude out up/. gpu:work/results
	assert_missing "$WORK/results/1"
	assert_equal "$(cat "$SSH_HOME/outside/key" "$WORK/real/data")" $'secret\ndata'
}

@test "a growing log is copied as far as it had got" {
	local writer
	with_root
	mkdir "$WORK/logs"
	seq 1000000 >"$WORK/logs/run.log"
	while echo more; do sleep 0.002; done >>"$WORK/logs/run.log" 3>&- &
	writer=$!
	copy -r gpu:work/logs .
	kill "$writer"
	cmp -n "$(stat -c %s logs/run.log)" logs/run.log "$WORK/logs/run.log"
	assert_equal "$(grep -vc more logs/run.log)" 1000000
}

@test "a local log that grows is sent as far as it was approved, and one that is rewritten asks again" {
	local writer sender id
	WAIT=60 with_root
	mkdir logs
	seq 1000000 >logs/run.log
	while echo more; do sleep 0.002; done >>logs/run.log 3>&- &
	writer=$!
	copy -r logs gpu:work 3>&- &
	sender=$!
	belay approve "$(pending_id)"
	wait "$sender"
	kill "$writer"
	cmp -n "$(stat -c %s "$WORK/logs/run.log")" logs/run.log "$WORK/logs/run.log"
	assert_equal "$(grep -vc more "$WORK/logs/run.log")" 1000000
	echo first >notes
	copy notes gpu:work &>"$SCRATCH/said" 3>&- &
	sender=$!
	id=$(pending_id)
	echo other, and longer >notes
	belay approve "$id"
	until_true grep -q '18 B' "$SCRATCH/said"
	belay deny "$(pending_id)"
	refute wait "$sender"
	assert_missing "$WORK/notes"
}

@test "a new directory is as private as its source, -p gives it its time, and undo removes it" {
	local top
	ROOT_AUTO=yes with_root
	mkdir -p src/{private,open/empty,cache} "$WORK/old/private"
	touch src/{private/key,cache/x.pyc}
	chmod 700 src/private
	chmod 777 src/open
	chmod 755 "$WORK/old/private"
	touch -d @1000000000 src src/{private,open,open/empty}
	copy -r --exclude '*.pyc' src gpu:work/plain
	assert_equal "$(tree "$WORK/plain")" 'cache open open/empty private private/key'
	copy -r gpu:work/plain plain
	assert_equal "$(stat -c %a "$WORK/plain/private" plain/private | xargs)" '700 700'
	copy -rp src/. gpu:work/old
	assert_equal "$(stat -c %a "$WORK/old/private")" 755
	copy -rp src gpu:work/up
	copy -rp gpu:work/up gpu:work/across
	copy -rp gpu:work/across down
	for top in "$WORK/up" "$WORK/across" down; do
		assert_equal "$(stat -c %a "$top"/{private,open} | xargs) $(stat -c %Y "$top"/{,private,open,open/empty} | uniq)" \
			'700 777 1000000000'
	done
	belay undo --yes
	belay undo --yes
	assert_missing down "$WORK/across"
}

@test "files of every small size come down whole" {
	local size
	with_root
	for size in 0 1 31999 32000 32001 1024000 1024001; do
		head -c "$size" /dev/urandom >"$WORK/$size"
	done
	copy -r gpu:work down
	diff -r "$WORK" down
	run -1 copy 'gpu:work/{0,1}' .
	assert_contains "$output" 'give each path'
}

@test "the tools copy directories, with excludes and wildcards" {
	ROOT_AUTO=yes with_root
	make_project
	run -1 belay call ssh_upload host=gpu root=work local_path=app
	assert_contains "$output" 'recursive: true'
	belay call ssh_upload host=gpu root=work local_path=app recursive=true exclude=.git exclude='*.pyc' exclude=/empty
	assert_equal "$(cd "$WORK" && find . -type f | LC_ALL=C sort | xargs)" './lib/util.py ./main.py'
	belay call ssh_download host=gpu root=work local_path=all recursive=true exclude=lib
	belay call ssh_download host=gpu root=work local_path=some path='*/*.py'
	assert_equal "$(tree all), $(tree some)" 'main.py, lib lib/util.py'
}

@test "rsync is refused with the scp that makes the same copy" {
	local words
	need rsync
	ROOT_AUTO=yes with_root 'auto = ...'
	make_project
	mkdir mirror
	for words in 'app/ TO/a' 'app TO/b' '--exclude=.git --exclude __py* --delete app TO/c/' 'app/main.py TO/d.py'; do
		read -ra words <<<"$words"
		rsync -a "${words[@]/#TO/mirror}"
		run agent rsync -avz "${words[@]/#TO/gpu:work}"
		agent sh -c "$SCP$(advised scp | cut -c4-)"
		diff -r mirror "$WORK"
	done
	run agent rsync -a gpu:work/ back
	agent sh -c "$SCP$(advised scp | cut -c4-)"
	diff -r mirror back
	run agent rsync -a --ignore-existing app gpu:work/
	assert_contains "$output" 'use `scp -r`'
}

@test "a day's work needs three approvals" {
	local day
	need git
	git init -q --bare -b main "$SSH_HOME/repo.git"
	git init -q -b main
	git remote add origin gpu:repo.git
	cat >train.py <<-END
		import os, time
		os.mkdir("results")
		for epoch in range(3):
		    print("\r#" * 400000, "epoch", epoch, flush=True)
		    time.sleep(0.4)
		open("results/score", "w").write("0.9 on " + os.environ["CUDA_VISIBLE_DEVICES"])
	END
	WAIT=60 with_root 'timeout = 1' 'allow = python3 train.py' 'auto = ls ...' 'allow = git-receive-pack repo.git'
	agent bash -e -o pipefail -c '
		test "$(command -v ssh) $(command -v scp)" = "$1 $2"
		scp -r --exclude .git . gpu:work
		job=$(ssh -n --background gpu "cd ~/project && CUDA_VISIBLE_DEVICES=1 python3 train.py")
		belay jobs log "$job" --follow | grep -o "epoch.*" >epochs
		ssh gpu:work "ls results/*" >listed
		scp -r gpu:work/results .
		git add . && git -c user.name=test -c user.email=test@example.com commit -qm results
		git push -q origin main' bash "$SSH" "$SCP" 3>&- &
	day=$!
	for _ in 1 2 3; do
		belay approve "$(pending_id)"
	done
	wait "$day"
	assert_equal "$(xargs <epochs) $(<listed)" 'epoch 0 epoch 1 epoch 2 results/score'
	assert_equal "$(git -C "$SSH_HOME/repo.git" show main:results/score)" '0.9 on 1'
	assert_equal "$(audited 'j["verdict"]' | grep -c approved)" 3
}

@test "a tree of many directories goes up and down, is matched, and is undone" {
	local op
	ROOT_AUTO=yes with_root
	mkdir -p src/{a,b,c}/{a,b,c}/{a,b}
	tee src/{a,b,c}/{a,b,c}/{a,b}/file <<<new >/dev/null
	copy -r src gpu:work/new
	op=$(belay log --json | field 'j[0]["id"]')
	copy -r gpu:work/new got
	diff -r src got
	mkdir some
	echo odd >"$WORK/new/c/b/a/odd"
	copy 'gpu:work/new/*/*/*/odd' some
	assert_equal "$(tree some)" odd
	rm "$WORK/new/c/b/a/odd"
	mkdir "$WORK/new/b/b/theirs"
	run -1 belay undo --yes "$op"
	assert_equal "$(tree "$WORK")" 'new new/b new/b/b new/b/b/theirs'
}

@test "a later edit with the same size and time is a conflict" {
	ROOT_AUTO=yes with_root
	echo ours >notes
	copy notes gpu:work/notes
	touch -r "$WORK/notes" when
	echo OURS >"$WORK/notes"
	touch -r when "$WORK/notes"
	run -1 belay undo --yes
	assert_contains "$output" 'changed since'
	assert_equal "$(<"$WORK/notes")" OURS
	belay undo --yes --force
	assert_missing "$WORK/notes"
}
