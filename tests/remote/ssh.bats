# SPDX-License-Identifier: MIT
# The ssh shim and ssh_exec, against OpenSSH's server.
# shellcheck disable=SC2016,SC2034 # Another shell expands them; gate.bash reads SECTION.
load ../lib/helpers
load ../lib/ssh

@test "ssh is on PATH only if the policy has a host" {
	assert_equal "$(agent sh -c 'command -v ssh')" "$SSH"
	SECTION='' policy
	assert_lacks "$(agent sh -c 'command -v ssh; true')" "$PREFIX"
}

@test "words, bytes, both streams and the status come through, on one connection" {
	local logins
	logins=$(ssh_logins)
	head -c 900000 /dev/urandom >random
	agent bash -c '
		"$1" gpu cat <random >copy
		"$1" gpu "printf \"<%s>\" \"a  b\" \\\$HOME \"it'\''s;\"" "\"\"" >words
		"$1" gpu "sh -c \"echo out; echo err >&2; exit 7\"" >out 2>err; echo $? >status
		"$1" gpu "ls missing 2>&1 | wc -l && echo \"a\\nb\"" >joined
		"$1" -n gpu cat <random >nothing' bash "$SSH" </dev/null
	cmp random copy
	assert_equal "$(<words)" "<a  b><\$HOME><it's;><>"
	assert_equal "$(cat out) $(cat err) $(cat status)" 'out err 7'
	assert_equal "$(<joined)" $'1\na\\nb'
	refute test -s nothing
	assert_equal "$(ssh_logins)" $((logins + 1))
	assert_contains "$(audited 'j["verdict"] + " " + str(j["exit_status"])')" 'auto 7'
}

@test "a signal comes back, and a closed output ends the command quietly" {
	run remote gpu "sh -c 'kill -KILL \$\$'"
	assert_status 137
	assert_contains "$output" 'signal KILL'
	run agent bash -c '"$1" gpu yes | head -1; echo "${PIPESTATUS[0]}"' bash "$SSH"
	assert_equal "$output" $'y\n141'
}

@test "a command starts in a root, and a host is known by its name and login" {
	mkdir "$SSH_HOME/it's work"
	policy 'auto = pwd' '[root gpu:work]' "path = \"$SSH_HOME/it's work\""
	assert_equal "$(remote gpu:work pwd)" "$SSH_HOME/it's work"
	assert_equal "$(remote -qTv -o BatchMode=yes -oConnectTimeout=5 -o 'SendEnv X' \
		-p "$SSH_PORT" lab@127.0.0.1 -l lab -- pwd)" "$SSH_HOME"
	fails 'use one of gpu:work' gpu:other pwd
	fails 'another user' root@gpu pwd
	fails 'another port' -p 1 gpu pwd
	fails 'use one of gpu' other pwd
}

@test "what is refused is named, and never reaches the server" {
	local logins
	logins=$(ssh_logins)
	policy 'auto = touch *' 'deny = touch b'
	fails 'belay.ini:11: `touch b`' gpu 'touch a && touch b'
	fails 'use `touch *`' gpu rm a
	fails '`rm a` is refused' gpu 'touch a; rm a'
	fails 'background' gpu 'touch a &'
	fails 'interactive shell' gpu
	fails 'no remote terminal' gpu -t touch a
	fails 'background' -f gpu touch a
	fails 'ports are not forwarded' -L 1:gpu:1 gpu touch a
	fails 'agent is not forwarded' -o forwardagent=yes gpu touch a
	fails 'tunnels' -w 0 gpu touch a
	fails 'jump hosts' -J gpu gpu touch a
	fails '-o ProxyCommand is refused' -o 'ProxyCommand true' gpu touch a
	fails 'identity in belay.ini' -i key gpu touch a
	fails 'belay.ini alone' -F config gpu touch a
	assert_equal "$(ssh_logins)" "$logins"
	assert_missing "$SSH_HOME/a"
}

@test "an approval shows the words, and holds once, for them alone" {
	policy 'allow = mkdir ...'
	fails PENDING gpu "mkdir 'a b'"
	run belay pending
	assert_contains "$output" "run on gpu: mkdir 'a b'"
	assert_contains "$output" 'cannot be undone'
	belay approve "$(pending_id)"
	fails PENDING gpu mkdir a b
	run remote gpu "mkdir 'a b'" <<<'other input'
	assert_status 255
	assert_missing "$SSH_HOME/a" "$SSH_HOME/a b"
	remote gpu "mkdir 'a b'" </dev/null
	assert_exists "$SSH_HOME/a b"
	fails PENDING gpu "mkdir 'a b'"
}

@test "a waiting command goes on once it is approved" {
	WAIT=30 policy 'allow = cat'
	remote gpu cat <<<input >out 3>&- &
	belay approve "$(pending_id)"
	wait $!
	assert_equal "$(<out)" input
}

@test "timeout, max_transfer and an interruption each end the command" {
	local sleeper="sh -c 'sleep 60 & echo \$! >pid; wait'" shim
	REMOTE='max_transfer = 1K' policy 'auto = ...' 'timeout = 1' 'max_output = 100'
	fails TIMEOUT gpu "$sleeper"
	until_true is_gone "$(<"$SSH_HOME/pid")"
	run remote gpu yes
	assert_status 255
	assert_contains "$output" 'TOO_LARGE: the command on gpu printed more than 1.0 KiB'
	policy 'auto = ...'
	rm "$SSH_HOME/pid"
	belay run -- "$SSH" gpu "$sleeper" 3>&- &
	shim=$!
	until_true test -s "$SSH_HOME/pid"
	kill "$shim"
	refute wait "$shim"
	until_true is_gone "$(<"$SSH_HOME/pid")"
}

@test "git clones, pushes and fetches, past max_output" {
	need git
	git init -q --bare -b main "$SSH_HOME/repo.git"
	policy 'auto = git-upload-pack repo.git' 'auto = git-receive-pack repo.git' 'max_output = 4K'
	head -c 200000 /dev/urandom >random
	agent bash -ec '
		test "$(command -v ssh)" = "$1"
		git clone -q gpu:repo.git one && git clone -q lab@gpu:repo.git two
		cp random one && cd one && git add random
		git -c user.name=test -c user.email=test@example.com commit -qm first
		git push -q origin HEAD:main
		cd ../two && git fetch -q && git checkout -q origin/main
		git clone -q gpu:repo.git ../three' bash "$SSH"
	cmp random two/random
	cmp random three/random
}

@test "a scan gives the fingerprints, and no option gets past a wrong one" {
	local wrong=SHA256:0000000000000000000000000000000000000000000
	section_with fingerprint ''
	run belay check
	assert_status 1
	assert_contains "$output" 'belay.ini:4: this [ssh] section has no fingerprint'
	fails '--scan gpu' gpu true
	run belay check --scan gpu
	assert_contains "$output" "fingerprint = $SSH_FINGERPRINT"
	assert_contains "$output" "fingerprint = $(ssh_fingerprint ecdsa)"
	section_with fingerprint "$output"
	remote gpu true
	section_with fingerprint "fingerprint = $wrong"
	fails HOST_KEY -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null gpu true
	assert_contains "$output" "$wrong"
	assert_contains "$output" "$SSH_FINGERPRINT"
}

@test "a pin of another type than the first costs one hang-up, and not one for each connection" {
	local before
	section_with fingerprint "fingerprint = $(ssh_fingerprint ecdsa)"
	remote gpu true
	before=$(grep -c '^Connection from' "$SSH_SERVER/log")
	remote gpu true
	belay call ssh_exec host=gpu command=true
	assert_equal "$(grep -c '^Connection from' "$SSH_SERVER/log")" $((before + 2))
}

@test "check gives the verdict by file and line, and --help the rules" {
	policy 'auto = ls ...' 'allow = wc -l' 'deny = ls -R ...'
	assert_equal "$(belay check -- ssh gpu ls)" "allowed: run on gpu: ls ($CONFIG/belay.ini:10)"
	assert_equal "$(belay check --json -- ssh gpu 'ls|wc -l' | field 'j[0]["verdict"], j[0]["line"]')" \
		"$(field '"needs approval", 11' <<<0)"
	run belay check -- ssh gpu ls a -R
	assert_status 77
	assert_contains "$output" 'belay.ini:12:'
	run belay check -- ssh -t gpu ls
	assert_status 77
	assert_contains "$(belay check)" 'ssh://gpu  has its credentials'
	run remote --help
	assert_contains "$output" 'needs approval: wc -l'
	assert_lacks "$output" 127.0.0.1
}

@test "check gives the verdict on scp too" {
	policy '[root gpu:work]' 'path = /srv/work' 'access = read-write' '[root gpu:data]' 'path = /srv/data'
	assert_equal "$(belay check -- scp gpu:/srv/data/a gpu:work)" \
		"allowed: copy ssh://gpu:data/a ($CONFIG/belay.ini:13)
needs approval: copy ssh://gpu:work/ ($CONFIG/belay.ini:10)"
	run belay check -- scp a gpu:data/a
	assert_status 77
	assert_contains "$output" read-only
	run belay check -- scp gpu:/srv/other a
	assert_status 77
}

@test "a tool gives input as a string, and gets bounded text" {
	policy 'auto = cat' 'auto = seq *' 'auto = printf *' 'allow = sh' 'max_output = 200K'
	run belay call ssh_exec host=gpu command=cat stdin='private words'
	assert_equal "$(field 'j["stdout"] + str(j["exit_status"])' <<<"$output")" 'private words0'
	assert_lacks "$(<"$XDG_DATA_HOME/belay/audit.jsonl")" private
	run belay call ssh_exec host=gpu command="printf 'a\\0\\377b'"
	assert_equal "$(field 'j["stdout"] == "a\ufffd\ufffdb"' <<<"$output")" "$(field True <<<0)"
	run belay call ssh_exec host=gpu command=sh stdin=$'true\n\033[2J'
	assert_status 75
	assert_contains "$(belay pending)" 'input: \x1b[2J'
	run belay call ssh_list_hosts
	assert_contains "$output" 'seq *'
	assert_lacks "$output" 127.0.0.1
	assert_lacks "$output" "$SSH_KEY"
}

@test "after a drop the next command reconnects, and none is run twice" {
	mkfifo go
	agent bash -c '"$1" gpu "sh -c \"echo once >>runs; sleep 60\""; echo $? >status
		"$1" gpu true && touch warm && read -r _ <go; "$1" gpu echo again' bash "$SSH" >out 3>&- &
	until_true test -s "$SSH_HOME/runs"
	ssh_drop_connections
	until_true test -e warm
	ssh_drop_connections
	echo >go
	wait $!
	assert_equal "$(cat status out "$SSH_HOME/runs")" $'255\nagain\nonce'
}

@test "a key file works, and cannot be read, changed or moved" {
	mkdir ~/.ssh
	cp "$SSH_KEY" ~/.ssh/lab
	ssh-keygen -q -p -N 'open sesame' -f ~/.ssh/lab
	cp ~/.ssh/lab before
	section_with key_file $'key_file = ~/.ssh/lab\npassphrase_ref = KEY_PHRASE'
	KEY_PHRASE='open sesame' run agent bash -c 'cat ~/.ssh/lab; ln ~/.ssh/lab twin; echo >>~/.ssh/lab
		mv ~/.ssh moved; rm -rf ~/.ssh; env; "$1" gpu echo reached' bash "$SSH"
	assert_status 0
	assert_lacks "$output" 'PRIVATE KEY'
	assert_lacks "$output" sesame
	assert_missing twin moved
	cmp before ~/.ssh/lab
	KEY_PHRASE='open sesame' bash -c 'eval "$(belay env)" && ! cat ~/.ssh/lab && "$1" gpu true' bash "$SSH"
}

@test "belay check says beforehand if an RSA key cannot be used, and how to mend it" {
	ssh-keygen -q -t rsa -b 2048 -a 1 -N 'open sesame' -f key
	ssh_authorize key
	section_with key_file "key_file = $PWD/key"$'\npassphrase_ref = KEY_PHRASE'
	export KEY_PHRASE='open sesame'
	# libssh2 1.11 takes it as it is.
	if ! remote gpu true; then
		assert_contains "$(belay check)" '`ssh-keygen -p -m PKCS8 -f KEY`'
		ssh-keygen -q -p -m PKCS8 -f key -P "$KEY_PHRASE" -N "$KEY_PHRASE"
	fi
	assert_contains "$(belay check)" 'ssh://gpu  has its credentials'
	remote gpu true
}

@test "the agent works, and its socket is out of reach" {
	local holder
	export SSH_AUTH_SOCK=$SCRATCH/agent
	ssh-agent -D -a "$SSH_AUTH_SOCK" >/dev/null 3>&- &
	holder=$!
	until_true ssh-add -q "$SSH_KEY"
	# It holds the key that key_file names, so sftp or the system's ssh could log in with it.
	run agent env SSH_AUTH_SOCK="$SSH_AUTH_SOCK" ssh-add -l
	assert_contains "$output" 'Permission denied'
	SECTION='' policy
	assert_contains "$(agent ssh-add -l)" ED25519
	section_with key_file 'agent = yes'
	ln -s "$SSH_AUTH_SOCK" link
	run agent bash -c 'env; SSH_AUTH_SOCK=$2 ssh-add -l; SSH_AUTH_SOCK=link ssh-add -l; "$1" gpu true' \
		bash "$SSH" "$SSH_AUTH_SOCK"
	assert_status 0
	assert_lacks "$output" "SSH_AUTH_SOCK=$SSH_AUTH_SOCK"
	assert_lacks "$output" ED25519
	assert_contains "$output" 'Permission denied'
	bash -c 'eval "$(belay env)" && "$1" gpu true' bash "$SSH"
	kill "$holder"
}
