# SPDX-License-Identifier: MIT
# What the suites of completion share.

need_shells() {
	need zsh
	[[ -e /usr/share/bash-completion/bash_completion ]] || skip 'bash-completion is not installed'
}

typist() {
	/usr/bin/python3 -IS "$TESTS/frontends/typist.py" "$@"
}

# completes [LINE WORDS]...: in both shells, "belay LINE" becomes WORDS. A ^ stands for Tab.
completes() {
	local lines=() expected=() shell
	while (($#)); do
		lines+=("belay ${1//^/$'\t'}") expected+=("$2")
		shift 2
	done
	for shell in bash zsh; do
		assert_equal "$shell: $(typist $shell words "${lines[@]}")" \
			"$shell: $(printf '%s\n' "${expected[@]}")"
	done
}

offered() (
	set -o pipefail
	belay complete "$@" | cut -sf2 | paste -sd' '
)
