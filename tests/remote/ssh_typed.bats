# SPDX-License-Identifier: MIT
# The shell syntax that agents type, and the advice for what is refused.
# shellcheck disable=SC2016,SC2088 # The host expands them.
load ../lib/helpers
load ../lib/ssh

@test "cd, variables, ;, ||, ~ and /dev/null work under narrow rules" {
	with_root 'auto = pwd' 'auto = printenv *' 'auto = cat ...' 'auto = echo ...' 'auto = source *' \
		'env = WANDB_MODE'
	mkdir "$WORK/sub"
	echo text >"$WORK/sub/file"
	echo 'export ACTIVE=yes' >"$WORK/activate"
	assert_equal "$(remote gpu 'cd project && pwd && cd sub && cat file && cd .. && pwd')" \
		"$WORK"$'\ntext\n'"$WORK"
	assert_equal "$(remote gpu 'cd ~/project/sub; cat file')" text
	assert_equal "$(remote gpu:work 'CUDA_VISIBLE_DEVICES="0, 1" printenv CUDA_VISIBLE_DEVICES
		WANDB_MODE=off printenv WANDB_MODE; printenv WANDB_MODE || echo unset
		source ./activate && printenv ACTIVE')" $'0, 1\noff\nunset\nyes'
	run remote gpu 'cat missing 2>/dev/null || cat </dev/null; echo hidden >/dev/null; echo ~' <<<input
	assert_equal "$output" "$SSH_HOME"
}

@test "a cd that may leave the roots is refused" {
	with_root 'auto = pwd' 'auto = false' 'deny = cd private'
	mkdir "$SSH_HOME/other" "$WORK/private"
	ln -s ../other "$WORK/out"
	for line in 'cd /' 'cd ..' 'cd out' 'cd ~/other' cd 'cd -' 'false && cd private/..; cd .'; do
		fails DENIED gpu:work "$line && pwd"
	done
	fails DENIED gpu 'cd project/missing; cd .. && pwd'
	fails 'deny = cd private' gpu:work 'cd private && pwd'
}

@test "wildcards give what sh gives" {
	local pattern line='printf "<%s>"'
	with_root 'auto = ...'
	(cd "$WORK" && mkdir -p run-1/sub run-2 run.3 .git && ln -s run-1 latest &&
		touch a.log B.log 'c d.log' "it's.log" '$(x).log' '*.txt' b.txt .hidden.log {run-1,run.3,.git}/m.json)
	for pattern in '*' '*.log' '?.log' '[a-b].*' '[!a]*.log' '*/' '*/m.json' 'run*/*' './*/sub/' '"*".t?t' \
		'c\ *' '.h*' 'none*' 'none/*' 'latest/*' '~/project/*.txt' "$WORK/r*2"; do
		line+=" $pattern"
	done
	assert_equal "$(remote gpu:work "$line")" "$(cd "$WORK" && HOME=$SSH_HOME LC_ALL=C sh -c "$line")"
	assert_equal "$(remote gpu 'cd project/run-1 && echo *.json')" m.json
}

@test "the rules and the user see the matches, and no others are ever used" {
	with_root 'auto = cat *.log' 'auto = touch *' 'auto = ls ...' 'allow = rm ...' 'deny = rm keep.*'
	echo one >"$WORK/a.log"
	touch "$WORK/keep.txt"
	assert_equal "$(remote gpu:work 'cat a*')" one
	fails '`cat a.log keep.txt` is refused' gpu:work 'cat *'
	fails 'deny = rm keep.*' gpu:work 'rm k*'
	assert_contains "$(belay check -- ssh gpu:work 'rm *.log')" 'needs approval: run on gpu: rm a.log ('
	fails 'run on gpu:work: rm a.log.' gpu:work 'rm *.log'
	belay approve "$(pending_id)"
	touch "$WORK/b.log"
	fails PENDING gpu:work 'rm *.log'
	assert_exists "$WORK/a.log" "$WORK/b.log"
	assert_equal "$(remote gpu:work 'touch other; ls *.log | ls *.txt; ls ?.log none* 2>/dev/null')" \
		$'keep.txt\na.log\nb.log'
	fails 'an earlier command changed' gpu:work 'touch c.log && ls *.log'
	ln -s "$SSH_HOME" "$WORK/out"
	fails 'outside the root' gpu:work 'ls out/*'
	fails DENIED gpu:work 'ls ../*'
	assert_equal "$(remote gpu:work 'ls */project 2>/dev/null || ls a.log')" a.log
}

@test "each refusal's advice works when it is followed" {
	local rules=('auto = ls ...' 'auto = printenv *' 'auto = echo ...') job
	with_root "${rules[@]}"
	touch "$WORK/-l" "$WORK/a"
	fails 'may not be set' gpu 'SEED=1 printenv SEED'
	with_root "${rules[@]}" "$(advised env)"
	assert_equal "$(remote gpu 'SEED=1 printenv SEED')" 1
	fails 'write NAME=value before the command' -o SetEnv=TZ=UTC gpu printenv TZ
	assert_equal "$(remote gpu TZ=UTC printenv TZ)" UTC
	fails 'write ./*' gpu:work 'ls *'
	assert_equal "$(remote gpu:work 'ls ./*' | sort)" $'./-l\n./a'
	fails 'in quotes' gpu 'echo pkg[extra]'
	assert_equal "$(remote gpu "echo 'pkg[extra]'")" 'pkg[extra]'
	fails 'start in one of gpu:work' gpu 'cd /tmp && ls a'
	assert_equal "$(remote gpu:work ls a)" a
	fails "'single quotes'" gpu 'echo $1'
	assert_equal "$(remote gpu "echo '\$1'")" '$1'
	fails '2>&1 |' gpu 'ls |& echo b'
	assert_equal "$(remote gpu 'ls 2>&1 | echo b')" b
	for job in 'nohup echo late &' 'echo late >log'; do
		fails --background gpu "$job"
	done
	fails --background -f gpu echo late
	job=$(remote --background gpu echo late)
	assert_equal "$(belay jobs log "$job" --follow)" late
}

@test "an environment that is sourced or activated holds for the rest of the line" {
	with_root 'auto = source *' 'auto = conda ...' 'auto = module ...' 'auto = printenv ...'
	mkdir "$SSH_HOME/bin"
	printf '%s\n' '#!/bin/sh' 'test "$1 $2 $3" = "shell.posix activate ml" && echo "export ACTIVE=$3"' >"$SSH_HOME/bin/conda"
	chmod +x "$SSH_HOME/bin/conda"
	printf '%s\n' 'echo Welcome' 'PATH=~/bin:$PATH' >"$SSH_HOME/.bashrc"
	printf '%s\n' 'function conda { [[ $1 == activate ]] && export ACTIVE=own-$2; }' \
		'module() { export LOADED=$2; }' >"$WORK/init.sh"
	assert_equal "$(remote gpu 'conda activate ml && printenv ACTIVE')" ml
	run -1 remote gpu 'conda activate other && printenv HOME'
	assert_equal "$(remote gpu:work 'source init.sh && conda activate ml && module load cuda && printenv ACTIVE LOADED')" \
		$'own-ml\ncuda'
}

@test "a program that only starts another is refused with the way round it" {
	with_root 'auto = pwd'
	mkdir "$WORK/sub"
	fails 'any nohup and any >FILE' gpu 'nohup pwd >log 2>&1 &'
	fails 'the only redirections' gpu 'pwd >log 2>&1 && pwd'
	fails 'without it, by `ssh --background`' gpu nohup pwd
	fails 'without it, by `ssh --timeout' gpu timeout 5 pwd
	fails 'the command that it would run' gpu 'bash -lc pwd'
	fails 'with &&' gpu:work 'cd sub; cd ..; pwd'
	assert_equal "$(remote gpu:work 'cd sub && cd .. && pwd')" "$WORK"
}
