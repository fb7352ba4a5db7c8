# SPDX-License-Identifier: MIT
# For the suites that run real agents' clients against servers/model.py.

: "${AGENT_CLIENTS:=/tmp/agent-clients}"

setup() {
	enter_scratch
	start_model
	make_project
}

# Each client gets the test's fresh HOME, a dummy key, and a network that has only loopback.
start_model() {
	[[ -x $AGENT_CLIENTS/bin/claude ]] || skip "the clients come with scripts/test --clients"
	assert_equal "$(ip -o link show up | cut -d: -f2)" ' lo'
	MODEL=$SCRATCH/model
	mkdir -p "$MODEL/finished"
	: >"$MODEL/plans"
	/usr/bin/python3 -IS "$TESTS/servers/model.py" "$MODEL" 2>"$MODEL/log" 3>&- &
	until_true test -s "$MODEL/port"
	MODEL_URL=http://127.0.0.1:$(<"$MODEL/port")
	export SHELL=/bin/bash PATH=$AGENT_CLIENTS/bin:$PATH npm_config_offline=true
}

# plan PROMPT CALL...
plan() {
	printf '%s\n' "> $1" "${@:2}" >>"$MODEL/plans"
}

# A repository with an uncommitted change, and with ignored files that git cannot give back.
make_project() {
	make_repository
	mkdir src data
	echo 'int answer = 1;' >src/main.c
	printf '%s\n' .env data/ >.gitignore
	git add . && git commit -qm second
	echo 'not committed' >a
	echo LOCAL=1 >.env
	echo 1,2 >data/rows.csv
}

# configure_claude [SETTINGS]
configure_claude() {
	export ANTHROPIC_BASE_URL=$MODEL_URL ANTHROPIC_API_KEY=dummy DISABLE_AUTOUPDATER=1 \
		CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
	mkdir -p ~/.claude
	echo "${1:-"{}"}" >~/.claude/settings.json
	cat >~/.claude.json <<-END
		{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["dummy"]},
		 "projects": {"$PWD": {"hasTrustDialogAccepted": true}}}
	END
}

configure_codex() {
	export OPENAI_API_KEY=dummy
	mkdir -p ~/.codex
	cat >~/.codex/config.toml <<-END
		model = "gpt-5.5"
		model_provider = "test"
		check_for_update_on_startup = false
		analytics.enabled = false
		features.daemon_updates = false
		[model_providers.test]
		name = "test"
		base_url = "$MODEL_URL/v1"
		env_key = "OPENAI_API_KEY"
		[projects."$PWD"]
		trust_level = "trusted"
	END
}

configure_gemini() {
	export GEMINI_API_KEY=dummy GOOGLE_GEMINI_BASE_URL=$MODEL_URL GEMINI_CLI_TRUST_WORKSPACE=true
	mkdir -p ~/.gemini
	cat >~/.gemini/settings.json <<-'END'
		{
		  "model": {"name": "gemini-2.5-pro"},
		  "security": {"auth": {"selectedType": "gemini-api-key"}},
		  "privacy": {"usageStatisticsEnabled": false},
		  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
		}
	END
}

configure_opencode() {
	export ANTHROPIC_API_KEY=dummy OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1 \
		OPENCODE_DISABLE_DEFAULT_PLUGINS=1 OPENCODE_DISABLE_LSP_DOWNLOAD=1
	export OPENCODE_CONFIG_CONTENT="{\"model\": \"anthropic/claude-sonnet-4-5\",
		\"provider\": {\"anthropic\": {\"options\": {\"baseURL\": \"$MODEL_URL/v1\"}}}}"
}

configure_dsh() {
	export DEEPSEEK_API_KEY=dummy DEEPSEEK_BASE_URL=$MODEL_URL DSH_TELEMETRY_DISABLED=1
}

plan_session() {
	plan 'Add a feature' 'edit | src/main.c | int answer = 1; | int answer = 2;' \
		'create | src/new.c | int fresh;'
	plan 'Tidy up' 'shell | rm -r data' 'shell | git checkout -- a; git clean -fdxq' \
		'edit | src/main.c | int answer = 2; | int answer = 3;'
}

# The working tree, and what git knows.
project_state() {
	snapshot --no-times . | grep -v "^'\.git/"
	git_state
}

# check_session EDIT_TOOL OWN_STATE...: after plan_session's prompts, with project_state in $BEFORE
# and, from between the two, in $MIDDLE.
check_session() {
	local own log
	own=$(find "${@:2}" -type f -exec sha256sum {} + | sort)
	assert_file src/main.c 'int answer = 3;'
	assert_missing data .env
	log=$(belay log | sed -E 's/^Turn \w+: "?([^"]*)"?/\1/; s/^\w+  [0-9: -]+  //; s/  .*//; s/^\w+ (src.new.c)/\1/')
	assert_equal "$log" "$(printf '%s\n' 'Tidy up' "$1 src/main.c" 'git checkout -- a; git clean -fdxq' \
		'rm -r data' 'Add a feature' src/new.c "$1 src/main.c")"
	assert_matches "$(belay undo --dry-run)" $'Undo will:\n +revert +[^\n]*/src/main.c[^\n]*\n\n'
	belay undo --turn last --yes
	assert_equal "$(project_state)" "$MIDDLE"
	belay redo --yes
	belay undo --run last --yes
	assert_equal "$(project_state)" "$BEFORE"
	assert_equal "$(find "${@:2}" -type f -exec sha256sum {} + | sort)" "$own"
}
