# SPDX-License-Identifier: MIT
# git over the ssh shim: approvals of pushes, and setting a repository's hosts up.
# shellcheck disable=SC2016 # Backquotes in messages.
load ../lib/helpers
load ../lib/ssh

commit() {
	git -c user.name=test -c user.email=test@example.com commit -q --allow-empty "$@"
}

# A repository here with one commit, which the server's repo.git has as main and as other.
start_repository() {
	need git
	git init -q --bare -b main "$SSH_HOME/repo.git"
	git init -q -b main
	commit -m first
	git push -q "$SSH_HOME/repo.git" main main:other
	git remote add origin "${1:-gpu:repo.git}"
}

on_server() {
	git -C "$SSH_HOME/repo.git" rev-parse -q --verify "$1"
}

# approve_about WORDS: the waiting request whose summary has them.
approve_about() {
	local id
	id=$(belay pending | grep -F "$1" | grep -oE '^[0-9a-f]{10}') || return
	belay approve "$id"
}

@test "an approval of a push shows its updates, and holds for them alone" {
	local first
	start_repository
	first=$(git rev-parse HEAD)
	policy 'allow = git-receive-pack repo.git'
	agent git push -q origin main
	commit -m second
	run agent git push origin main
	assert_contains "$output" PENDING
	assert_contains "$(belay pending)" "advance main from ${first:0:10} to $(git rev-parse --short=10 HEAD), by 1 commit"
	belay approve "$(pending_id)"
	run agent git push origin :other
	assert_contains "$output" 'DELETE other'
	refute agent git push origin main main:new
	assert_equal "$(on_server main) $(on_server other)" "$first $first"
	agent git push -q origin main
	assert_equal "$(on_server main)" "$(git rev-parse HEAD)"
	assert_contains "$(audited 'j.get("refs")')" "$first"
}

@test "under auto, a rewrite or a deletion still asks, and the record's command puts it back" {
	local second line
	start_repository
	policy 'auto = git-receive-pack *'
	commit -m second
	second=$(git rev-parse HEAD)
	git tag v1
	agent git push -q origin main main:new v1
	commit --amend -m changed
	git replace --graft HEAD "$second"
	run agent git push -f origin main
	assert_contains "$output" 'REWRITE main'
	assert_contains "$output" 'dropping 1 commit'
	git replace -d HEAD
	for line in :other +main:refs/tags/v1; do
		run agent git push origin "$line"
		assert_contains "$output" PENDING
	done
	assert_equal "$(on_server main) $(on_server v1)" "$second $second"
	approve_about 'REWRITE main'
	agent git push -qf origin main
	assert_equal "$(on_server main)" "$(git rev-parse HEAD)"
	run -1 belay undo --run last --yes
	assert_matches "$output" 'Partly done.*Still in effect'
	line=$(grep 'put it back' <<<"$output")
	WAIT=30 policy 'auto = git-receive-pack *'
	agent sh -c "${line##*put it back: }" 3>&- &
	until_true approve_about 'REWRITE main'
	wait $!
	assert_equal "$(on_server main)" "$second"
}

@test "a forced push over commits that were never fetched asks" {
	start_repository
	policy 'auto = git-receive-pack *'
	git clone -q "$SSH_HOME/repo.git" "$SCRATCH/colleague"
	(cd "$SCRATCH/colleague" && commit -m theirs && git push -q)
	run agent git push -f origin main
	assert_contains "$output" 'never fetched here'
	assert_equal "$(on_server main)" "$(git -C "$SCRATCH/colleague" rev-parse HEAD)"
}

@test "an account that offers git and no shell can be fetched from and pushed to" {
	start_repository
	section_with user 'user = git'
	commit -m second
	agent git push -q origin main
	agent git clone -q gpu:repo.git "$SCRATCH/copy"
	assert_equal "$(git -C "$SCRATCH/copy" rev-parse HEAD)" "$(git rev-parse HEAD)"
}

@test "the refusal of another host names belay setup git, which makes the fetch work" {
	local before
	start_repository "ssh://git@127.0.0.1:$SSH_PORT$SSH_HOME/repo.git"
	git remote add short 'box:~/repo.git'
	git remote add known gpu:repo.git
	git remote add web https://127.0.0.1/repo.git
	mkdir ~/.ssh
	printf '%s\n' 'Host box' 'HostName 127.0.0.1' "Port $SSH_PORT" 'User sh' 'Host *' "IdentityFile $SSH_KEY" >~/.ssh/config
	echo "[127.0.0.1]:$SSH_PORT $(<"$SSH_SERVER/host-ecdsa.pub")" >~/.ssh/known_hosts
	policy 'auto = true'
	before=$(<"$CONFIG/belay.ini")
	for name in origin short known; do
		run agent git fetch "$name"
		assert_contains "$output" '`belay setup git`'
	done
	assert_contains "$(belay setup git </dev/null)" "auto = git-upload-pack '~/repo.git'"
	refute agent belay setup git --yes
	assert_equal "$(<"$CONFIG/belay.ini")" "$before"
	belay setup git --yes
	agent git fetch -q --multiple origin short known
	assert_contains "$(belay setup git)" already
	commit -m second
	run agent git push origin main
	assert_contains "$output" PENDING
}

@test "--pin writes the fingerprint into the right section, and replaces none" {
	local wrong=SHA256:0000000000000000000000000000000000000000000
	{ ssh_section first | sed "s|^fingerprint.*|fingerprint = $wrong|" && ssh_section gpu | grep -v ^fingerprint &&
		echo 'auto = true' && ssh_section last; } | sed 's/$/\r/' >"$SCRATCH/real.ini"
	cp "$SCRATCH/real.ini" before
	ln -sf "$SCRATCH/real.ini" "$CONFIG/belay.ini"
	refute agent belay check --scan gpu --pin
	run belay check --scan first --pin
	assert_contains "$output" HOST_KEY
	cmp before "$SCRATCH/real.ini"
	fails '--pin' gpu true
	eval "$(advised 'belay check')"
	belay check --scan gpu --pin
	sed "7a fingerprint = $SSH_FINGERPRINT\r" before | cmp - "$SCRATCH/real.ini"
	remote gpu true
}

@test "a push that the server refuses is not recorded" {
	start_repository
	policy 'auto = git-receive-pack *'
	printf '%s\n' '#!/bin/sh' 'test "$1" != refs/heads/main' >"$SSH_HOME/repo.git/hooks/update"
	chmod +x "$SSH_HOME/repo.git/hooks/update"
	commit -m second
	refute agent git push origin main main:new
	run belay status
	assert_contains "$output" 'create new'
	assert_lacks "$output" 'advance main'
}

@test "what .bashrc prints does not reach git" {
	start_repository
	echo 'echo Welcome' >"$SSH_HOME/.bashrc"
	commit -m second
	agent git push -q origin main
	agent git clone -q gpu:repo.git "$SCRATCH/copy"
	assert_equal "$(git -C "$SCRATCH/copy" rev-parse HEAD)" "$(git rev-parse HEAD)"
}

packets() {
	local line
	for line; do
		printf -v line %b "$line"
		printf '%04x%s' $((${#line} + 4)) "$line"
	done
	printf 0000
}

@test "every update that the server would find is shown, in a signed push too" {
	local old null=0000000000000000000000000000000000000000
	start_repository
	old=$(git rev-parse HEAD)
	policy 'auto = git-receive-pack *'
	run remote gpu git-receive-pack repo.git < <(packets "${old^^} $null refs/heads/other")
	assert_contains "$output" 'DELETE other'
	run remote gpu git-receive-pack repo.git < <(packets push-cert '\n' "$old " "$null refs/heads/other\n")
	assert_contains "$output" 'not a git push'
	assert_equal "$(on_server other)" "$old"
	git -C "$SSH_HOME/repo.git" config receive.certNonceSeed seed
	ssh-keygen -q -t ed25519 -N '' -f "$SCRATCH/signer"
	git config gpg.format ssh
	git config user.signingKey "$SCRATCH/signer"
	git config user.name test
	git config user.email test@example.com
	run agent git push --signed origin :other
	approve_about 'DELETE other, which is at '"${old:0:10}"
	agent git push -q --signed origin :other
	refute on_server other
}
