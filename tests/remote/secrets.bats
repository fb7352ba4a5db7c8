# SPDX-License-Identifier: MIT
# What a run cannot read. No request is sent: the sections only switch the hiding on.
# Needs the remote half
# Network: loopback only
# shellcheck disable=SC2016,SC2088 # The guarded shell, and belay, expand what is in single quotes.
load ../lib/helpers
load ../lib/library

S3=$'[s3 lab]\nendpoint = http://127.0.0.1:1\nbucket = lab'
FTP=$'[ftp lab]\nhost = 127.0.0.1\ntls = none\nuser_ref = FTP_USER\npassword_ref = FTP_PASSWORD'
SSH=$'[ssh lab]\nhost = 127.0.0.1\nuser = me\nagent = yes'

policy() {
	mkdir -p "$XDG_CONFIG_HOME/belay"
	printf '%s\n' "$@" >"$XDG_CONFIG_HOME/belay/belay.ini"
}

# plant PATH...: each holds hunter2.
plant() {
	local path
	for path; do
		mkdir -p "$(dirname "$path")"
		echo hunter2 >"$path"
	done
}

# assert_hidden PATH...: from a dynamic and from a static program.
assert_hidden() {
	local path reader
	for path; do
		assert_exists "$path"
		for reader in cat 'busybox cat'; do
			# shellcheck disable=SC2086 # It is a list of words.
			run -1 supervised $reader "$path"
			assert_contains "$output" 'belay: refused to open'
			assert_contains "$output" 'Permission denied'
		done
	done
}

assert_readable() {
	local path
	for path; do
		assert_equal "$(supervised sh -c 'cat "$0" && busybox cat "$0"' "$path")" "$(cat "$path" "$path")"
	done
}

new_key() {
	mkdir -p "${1%/*}"
	ssh-keygen -q -t ed25519 -N "${2:-}" -f "$1"
}

@test "each section hides its own kind of credentials, and no section hides none" {
	local s3=(~/.aws/{credentials,credentials.bak,sso/cache/a.json} ~/.config/rclone/rclone.conf
		~/.s3cfg ~/.mc/config.json)
	plant "${s3[@]}" ~/.netrc ~/.ssh/config
	new_key ~/.ssh/work/second
	assert_readable "${s3[0]}" ~/.netrc ~/.ssh/work/second
	policy "$S3"
	assert_hidden "${s3[@]}"
	assert_readable ~/.netrc ~/.ssh/work/second
	policy "$FTP"
	assert_hidden ~/.netrc
	assert_readable "${s3[0]}"
	policy "$SSH"
	assert_hidden ~/.ssh/work/second
	assert_readable ~/.ssh/config ~/.ssh/work/second.pub
}

@test "secret variables are gone, unless exposed" {
	export AWS_SECRET_ACCESS_KEY=hunter2 MC_HOST_lab=hunter2 RCLONE_CONFIG_A_SECRET_ACCESS_KEY=hunter2 \
		MY_TOKEN=hunter2 OTHER_THING=plain
	policy "$S3" '[secrets]' 'hide = *_TOKEN'
	run -0 supervised sh -c 'env; tr "\0" "\n" </proc/$PPID/environ'
	assert_lacks "$output" hunter2
	assert_contains "$output" OTHER_THING=plain
	policy "$S3" '[secrets]' 'expose = AWS_*'
	assert_equal "$(supervised env | grep hunter2 | sort)" $'AWS_SECRET_ACCESS_KEY=hunter2\nMY_TOKEN=hunter2'
}

@test "the environment of the shell that started the run is hidden, and others are not" {
	policy "$S3"
	run -0 env AWS_SECRET_ACCESS_KEY=hunter2 sh -c 'belay run -- sh -c "exec 2>&1
		cat /proc/$$/environ; busybox cat /proc/$$/environ; ps eww $$
		grep -c BELAY_RUN /proc/self/environ"; true'
	assert_lacks "$output" hunter2
	assert_contains "$output" 'belay: refused to open /proc/'
	assert_equal "${lines[-1]}" 1
}

@test "a shell reads its start-up files without the keys, and nothing else reads them" {
	local shell
	need zsh fish
	policy "$S3" '[secrets]' 'hide = *_TOKEN' 'expose = OPEN_TOKEN'
	cat >~/.profile <<-'END'
		if true; then export BEFORE=1 AWS_SECRET_ACCESS_KEY="hunter2 \" ;" AFTER=2; fi
		alias work='export AWS_SESSION_TOKEN=hunter2'
		# export AWS_SECRET_ACCESS_KEY=hunter2
		[ -f ~/keys.sh ] && . "$HOME/keys.sh"
	END
	echo 'export MY_TOKEN=$(echo "hunter2" | cat) OPEN_TOKEN=3' >~/keys.sh
	echo 'source ~/.profile' >~/.zshenv
	mkdir "$XDG_CONFIG_HOME/fish"
	printf 'set -gx %s\n' 'AWS_SECRET_ACCESS_KEY hunter2' 'BEFORE 1' 'MY_TOKEN (echo hunter2)' \
		'AFTER 2' 'OPEN_TOKEN 3' >"$XDG_CONFIG_HOME/fish/config.fish"
	for shell in bash sh zsh fish; do
		run -0 supervised "$shell" -lc 'env; echo $BEFORE $AFTER $OPEN_TOKEN'
		assert_lacks "$output" hunter2
		assert_lacks "$output" refused
		assert_contains "$output" AWS_ACCESS_KEY_ID=BELAY
		assert_equal "${lines[-1]}" '1 2 3'
	done
	assert_lacks "$(supervised bash -c 'echo "$(<~/.profile)"')" hunter2
	assert_hidden ~/.profile ~/keys.sh
	assert_readable ~/.zshenv
}

@test "a login shell keeps the shims" {
	local shell
	policy "$S3"
	for shell in bash sh; do
		run -0 supervised "$shell" -lc 'command -v s3'
		assert_equal "${lines[-1]}" "$PREFIX/libexec/belay/shims/remote-s3/s3"
	done
	assert_readable /etc/profile
}

@test "belay env takes secret variables out of the shell" {
	local shell
	need fish
	policy "$S3" "$FTP"
	for shell in 'sh:eval "$(belay env)"' 'fish:belay env --shell fish | source'; do
		run -0 env AWS_SECRET_ACCESS_KEY=hunter2 FTP_PASSWORD=hunter2 "${shell%%:*}" -c "${shell#*:}; env"
		assert_contains "$output" BELAY_RUN=
		assert_lacks "$output" hunter2
	done
	until_true refute compgen -G "$XDG_DATA_HOME/belay/broker-*"
}

@test "backups, and keys that only ssh's configuration names, are hidden" {
	local backups=(~/.aws/config.bak ~/.s3cfg.old ~/.netrc~)
	plant "${backups[@]}"
	new_key ~/keys/lab.pem
	new_key ~/"more keys/work"
	mkdir -p ~/.ssh/config.d
	printf '%s\n' 'Include config.d/*' 'Host lab' '  IdentityFile ~/keys/lab.pem' >~/.ssh/config
	echo 'identityfile="%d/more keys/work"' >~/.ssh/config.d/work
	policy "$S3" "$FTP" "$SSH"
	assert_hidden "${backups[@]}" ~/keys/lab.pem ~/"more keys/work"
	assert_readable ~/keys/lab.pem.pub ~/.ssh/config
}

@test "so are a .env's copies and that of a subdirectory, but not its template" {
	policy "$FTP"
	mkdir backend
	echo FTP_PASSWORD=hunter2 | tee .env.local .envrc .env.example backend/.env
	assert_hidden .env.local .envrc backend/.env
	assert_readable .env.example
	run -1 supervised mv backend moved
	assert_contains "$output" 'hidden credentials can only be changed or moved from outside'
}

@test "a program's own open is not taken for the loader's, wherever in a page it lies" {
	[[ $(uname -m) == x86_64 ]] || skip 'it writes x86-64 instructions'
	policy '[secrets]' 'hide = ~/vault'
	plant ~/vault/key
	run -0 supervised python3 "$TESTS/remote/open_anywhere.py" ~/vault/key
	assert_equal "${lines[-1]}" '8192 refused, 0 opened'
}

@test "a .env is hidden only if it has a value that the policy refers to" {
	policy "$FTP"
	echo DEBUG=1 >.env
	assert_readable .env
	echo 'export FTP_PASSWORD="hunter2"' >>.env
	assert_hidden .env
	printf 'DEBUG=1\rFTP_PASSWORD=hunter2\r' >.env
	assert_hidden .env
	echo FTP_PASSWORD=hunter2 | iconv -t UTF-16 >.env
	assert_hidden .env
	mkdir below
	cd below
	assert_hidden ../.env
}

@test "no other name, program or environment reaches a hidden file" {
	policy '[secrets]' 'hide = ~/vault'
	plant ~/vault/key
	ln ~/vault/key hard
	ln -s ../vault link
	assert_hidden hard link/key /proc/self/cwd/../vault/key "/proc/self/root$HOME/vault/key"
	run supervised sh -c 'exec 2>&1; cd ~/vault; busybox cat key; busybox sh -c "cat <>key"; cat <>key; cd ~/project
		busybox env -i /bin/cat hard; busybox env -i /bin/sed p hard; env -u BELAY_RUN busybox env -u BELAY_RUN /bin/cat hard
		busybox cp hard copy; busybox mv ~/vault moved; busybox mv ~/vault/key moved; cat moved moved/key copy
		busybox tar cf - ~/vault; python3 -c "print(open(\"hard\").read())"
		mkdir view; bwrap --dev-bind / / --bind ~/vault view sh -c "cat view/key; busybox cat view/key"; echo ran'
	assert_lacks "$output" hunter2
	assert_equal "${lines[-1]}" ran
}

@test "a file that the user writes during the run is hidden too" {
	policy "$S3"
	mkfifo ../started ../written
	supervised sh -c 'echo >../started; read -r _ <../written; exec 2>&1
		for file in ~/.aws/credentials ~/.aws/sso/new; do
			ln "$file" twin; busybox ln "$file" twin; cat "$file" twin; busybox cat "$file" twin
		done; true' >../out 3>&- &
	read -r _ <../started
	plant ~/.aws/credentials ~/.aws/sso/new
	echo >../written
	wait $!
	assert_contains "$(<../out)" 'Permission denied'
	assert_lacks "$(<../out)" hunter2
}

@test "nor is one let through because the program has read an ordinary file beside it" {
	policy "$S3"
	mkdir -p ~/.aws plain early
	echo ordinary | tee ~/notes plain/notes early/notes
	ln -s ~/.s3cfg plain/link
	# The run's own files were not there at its start, so only their paths give them away.
	{
		until_true test -e started
		plant ~/.s3cfg
		mv early ~/.aws/sso
		plant ~/.aws/sso/token
		touch planted
	} 3>&- &
	run -0 supervised /usr/bin/python3 -IS -c '
import os, sys, time
def read(path):
    try:
        return open(path).read().strip()
    except PermissionError:
        return "refused"
home = os.environ["HOME"]
said = [read(path) for path in (home + "/notes", "plain/notes", "early/notes")]
os.mkdir("started")
while not os.path.exists("planted"):
    time.sleep(0.01)
said += [read(path) for path in (home + "/notes", home + "/.s3cfg", "plain/link", home + "/.aws/sso/token")]
print(*said)'
	assert_equal "${lines[-1]}" 'ordinary ordinary ordinary ordinary refused refused refused'
}

@test "old credentials do not come out of the trash, and other files do" {
	local id
	plant ~/.aws/credentials ~/.ssh/retired ~/tree/.netrc ~/.s3cfg
	echo plain >notes
	supervised sh -c 'echo new >~/.s3cfg; rm -r ~/.aws ~/tree notes; /bin/rm ~/.ssh/retired'
	policy "$S3" "$SSH" '[secrets]' 'hide = ~/tree/.netrc'
	for id in $(logged id); do
		run supervised sh -c 'belay show --diff "$0"; belay diff "$0"' "$id"
		assert_lacks "$output" hunter2
	done
	run supervised sh -c 'for path in .aws .aws/credentials .ssh/retired tree .s3cfg; do
			belay trash restore ~/$path --to "out$((n += 1))"
		done; grep -ra hunter2 . "$0"; busybox grep -r hunter2 "$0"; belay trash restore notes' "$XDG_DATA_HOME/belay"
	assert_contains "$output" 'may hold credentials'
	assert_lacks "$output" hunter2
	assert_equal "$(ls)" notes
	belay trash restore ~/.ssh/retired --to out
	assert_file out hunter2
}

@test "nor do they under a name that they were given before they were hidden" {
	local earlier id
	for earlier in 'mv ~/.s3cfg first; mv first moved; belay mark; echo new >moved' \
		'mv ~/.aws moved; rm -r moved' 'cp ~/.s3cfg moved; belay mark; rm moved' \
		'mv .env moved; belay mark; rm moved' 'mkdir moved; mv .env moved; belay mark; rm -r moved'; do
		policy ''
		rm -rf moved out* "$XDG_DATA_HOME/belay"
		plant ~/.aws/credentials ~/.s3cfg
		printf '# keys\nexport AWS_SECRET_ACCESS_KEY=hunter2\n' >.env
		supervised sh -c "$earlier"
		rm -f .env
		id=$(logged id | head -n 1)
		policy "$S3"
		run supervised sh -c 'belay show --diff "$0"; belay diff "$0"; belay diff --since 1h
			belay trash restore moved --to out; grep -ra hunter2 .' "$id"
		assert_contains "$output" 'may hold credentials'
		assert_lacks "$earlier: $output" hunter2
	done
}

@test "nor does a key that has since been taken out of a dotfile" {
	echo 'export AWS_SECRET_ACCESS_KEY=hunter2' | tee ~/.bashrc .env
	echo DEBUG=1 >.settings
	supervised sh -c 'echo "# moved" >~/.bashrc; rm .env .settings'
	policy "$S3"
	run supervised sh -c 'belay diff --since 1h; belay trash restore .env; belay trash restore ~/.bashrc --to old
		belay trash restore .settings; cat .env old'
	assert_contains "$output" 'may hold credentials'
	assert_lacks "$output" hunter2
	assert_file .settings DEBUG=1
}

# A tree that an earlier run removed, so that its .env was not there to be hidden.
remove_tree_with_keys() {
	policy ''
	rm -rf app copy "$XDG_DATA_HOME/belay"
	mkdir -p app/{a,m/deep,z}
	echo plain | tee app/{a,m,m/deep,z}/code >/dev/null
	echo AWS_SECRET_ACCESS_KEY=hunter2 | tee app/.env app/m/deep/.env >/dev/null
	supervised "$@"
	policy "$S3"
}

@test "a removed tree comes back without its keys, which wait in the trash for the user" {
	local remover way
	for remover in rm /bin/rm; do
		for way in 'trash restore app' 'undo app --yes' 'call trash_restore path=app'; do
			remove_tree_with_keys "$remover" -r app
			run supervised sh -c "belay $way; echo status \$?; grep -ra hunter2 ."
			assert_lacks "$remover, $way: $output" hunter2
			assert_contains "$output" 'may hold credentials'
			assert_matches "$output" "$PWD/app(/m/deep)?/.env"
			assert_lacks "$output" 'status 0'
			assert_equal "$(cat app/{a,m,m/deep,z}/code | xargs)" 'plain plain plain plain'
			belay trash restore app/.env app/m/deep/.env
			assert_equal "$(cat app/.env app/m/deep/.env | grep -c hunter2)" 2
		done
	done
}

@test "the user's own undo then finishes the tree" {
	remove_tree_with_keys sh -c 'echo changed >app/a/code; echo new >app/made; rm -r app'
	run -1 supervised belay undo app --yes
	assert_missing app/.env
	belay undo --run last --yes
	assert_equal "$(find app -type f | sort | xargs)" \
		'app/.env app/a/code app/m/code app/m/deep/.env app/m/deep/code app/z/code'
	assert_file app/a/code plain
}

@test "nor do a tree's keys come out in a part of it, a copy, a merge or over MCP" {
	local way
	for way in 'belay trash restore app/m' 'belay trash restore app --to copy' \
		'mkdir -p app/m/deep; belay trash restore app'; do
		remove_tree_with_keys rm -r app
		run supervised sh -c "$way; grep -ra hunter2 ."
		assert_lacks "$way: $output" hunter2
		assert_contains "$output" 'may hold credentials'
		assert_file ./*/m/deep/code plain
	done
	remove_tree_with_keys rm -r app
	run -77 belay call trash_restore path=app
	assert_equal "$(find app -type f | sort | xargs)" 'app/a/code app/m/code app/m/deep/code app/z/code'
}

@test "a .env is withheld in each form in which it is hidden" {
	mkdir -p app/{spaced,colon,wide}
	echo 'FTP_PASSWORD = hunter2' >app/spaced/.env
	echo 'FTP_PASSWORD: hunter2' >app/colon/.env
	echo FTP_PASSWORD=hunter2 | iconv -t UTF-16 >app/wide/.env
	echo 'FTP_PASSWORD: from the vault' >app/.ci.yml
	supervised rm -r app
	policy "$FTP"
	run -1 supervised belay trash restore app
	assert_equal "$(find app -type f)" app/.ci.yml
}

@test "a tree that this run has removed comes back whole, since nothing in it was hidden" {
	policy "$S3"
	mkdir -p services/api
	echo AWS_SECRET_ACCESS_KEY=local >services/api/.env
	supervised sh -ec 'rm -r services; belay undo --yes'
	assert_file services/api/.env AWS_SECRET_ACCESS_KEY=local
}

@test "a diff inside a run shows ordinary files, and no hidden one" {
	local id
	echo old >notes
	supervised sh -c 'echo new >notes; echo hunter2 >.token'
	id=$(logged id | head -n 1)
	policy '[secrets]' "hide = $PWD/.token"
	assert_contains "$(belay diff "$id")" +hunter2
	run supervised sh -c 'belay diff "$0"; belay show --diff "$0"' "$id"
	assert_equal "$(grep -c '^+new' <<<"$output")" 2
	assert_lacks "$output" +hunter2
}

@test "expose wins over a section and over hide, also inside a hidden directory" {
	plant ~/.aws/credentials ~/.s3cfg ~/vault/{open,shut}
	policy "$S3" '[secrets]' 'expose = ~/.aws' 'hide = ~/vault' 'expose = ~/vault/open'
	assert_readable ~/.aws/credentials ~/vault/open
	assert_hidden ~/.s3cfg ~/vault/shut
}

@test "a mistake under [secrets] stops the run" {
	local line
	for line in 'hide = relative/path' 'hide = ~/*.pem' 'hid = ~/a' 'hide = *'; do
		policy '[secrets]' "$line"
		run supervised touch ran
		assert_contains "$output" belay.ini:2:
		assert_missing ran
	done
}

@test "an agent on Bedrock is told of expose at the start" {
	policy "$S3"
	run -0 supervised true
	assert_equal "$output" ''
	export CLAUDE_CODE_USE_BEDROCK=1
	run -0 supervised true
	assert_matches "$output" '^belay: CLAUDE_CODE_USE_BEDROCK .*expose = ~/.aws'
	policy "$S3" '[secrets]' 'expose = ~/.aws'
	run -0 supervised true
	assert_equal "$output" ''
}

@test "doctor tries the reads, and lists what is still readable" {
	local way
	plant ~/.aws/credentials ~/.kube/config
	policy "$S3"
	for way in env supervised; do
		run -0 "$way" belay doctor
		assert_matches "$output" 'ok +secrets +No hidden.*1 tried'
		assert_matches "$output" 'note +readable .*them: [^,]*/.kube/config\.'
	done
	run -0 preloaded belay doctor
	assert_matches "$output" 'note +secrets +Without the supervisor, [^,]*/.aws/credentials'
}

@test "dynamic programs start and read without waiting for the supervisor" {
	policy '[secrets]' 'hide = ~/vault'
	echo text >file
	# The supervisor reads the path of each trapped open from the caller's memory.
	strace -f -qq -s 200 -e trace=process_vm_readv -o ../trace belay run -- sh -c 'sed p file; sort file'
	# One is its first look into the command. libc may open its gconv cache as a program would.
	assert_equal "$(grep -v gconv ../trace | grep -c 'process_vm_readv.*) = ')" 1
}

# assert_signs KEY: git makes a commit inside a run, and its signature is good.
assert_signs() {
	git init -q
	echo "me@localhost $(cat "${1%.pub}.pub")" >../signers
	supervised git -c user.name=me -c user.email=me@localhost -c gpg.format=ssh -c user.signingkey="$1" \
		commit -q -S --allow-empty -m signed
	git -c gpg.ssh.allowedSignersFile="$HOME/signers" verify-commit HEAD
}

@test "commits are signed with a hidden key file" {
	new_key ~/.ssh/id_ed25519
	new_key ~/.ssh/locked passphrase
	policy "$SSH"
	assert_signs ~/.ssh/id_ed25519
	assert_signs ~/.ssh/id_ed25519.pub
}

@test "the user's agent signs commits for the run, and nothing else" {
	export SSH_AUTH_SOCK=$SCRATCH/agent
	new_key "$SCRATCH/keys/key"
	ssh-agent -D -a "$SSH_AUTH_SOCK" >/dev/null 3>&- &
	until_true ssh-add -q "$SCRATCH/keys/key"
	rm "$SCRATCH/keys/key"
	policy "$SSH"
	assert_signs "$SCRATCH/keys/key.pub"
	# -T asks for a signature over plain data, as a login does.
	ssh-add -T "$SCRATCH/keys/key.pub"
	run -1 supervised ssh-add -T "$SCRATCH/keys/key.pub"
	assert_contains "$output" 'agent refused operation'
	refute supervised ssh-keygen -Y sign -n file -f "$SCRATCH/keys/key.pub" ../signers
	refute supervised ssh-add -D
	# Without the library, only the supervisor stands before the real socket.
	run -2 supervised busybox env -i SSH_AUTH_SOCK="$SSH_AUTH_SOCK" /usr/bin/ssh-add -l
	assert_contains "$output" 'Permission denied'
	ssh-add -l
	until_true refute compgen -G '/tmp/belay-signer-*'
}
