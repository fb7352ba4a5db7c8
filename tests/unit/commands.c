// SPDX-License-Identifier: MIT
// The [ssh], [root] and [artifacts] sections, and the verdicts on commands.
#include "policy/rules/commands.h"
#include "policy/rules/hosts.h"
#include "tests/unit/config_scratch.h"

#define PIN "SHA256:0123456789abcdefghijklmnopqrstuvwxyzABCDE+/"
// Five lines.
#define HOST                                                                                       \
	"[ssh gpu]\nhost = GPU.example.com\nuser = lab\nfingerprint = " PIN "\nkey_file = ~/key\n"

static struct config *config;
static struct fault fault;
static struct ruling ruling;

static void load(const char *text)
{
	char *error;

	save("belay.ini", text);
	config_free(config);
	config = config_load("belay.ini", &error);
	assert_non_null(config);
}

static void accept_text(const char *text)
{
	load(text);
	if (config->remote_error)
		fail_msg("%s", config->remote_error);
}

static void refuse_text(const char *text, int line, const char *words)
{
	load(text);
	assert_holds(config->remote_error, format("belay.ini:%d: ", line));
	assert_holds(config->remote_error, words);
}

static void expect(const char *wanted, const char *command)
{
	struct shell_line line;
	const char *verdict =
		commands_decide(config, config->hosts, command, &line, &ruling, &fault) < 0
			? "refused"
		: ruling.automatic ? "auto"
				   : "ask";

	shell_clear(&line);
	if (strcmp(verdict, wanted) != 0)
		fail_msg("%s: %s, not %s", command, verdict, wanted);
}

TEST(the_sections_are_read_in_any_order_with_their_defaults)
{
	accept_text("[root GPU:work]\npath = /home//lab/\n" HOST
		    "[ssh six]\nhost = [::1]\nport = 2222\nuser = a@b\nagent = yes\ntimeout = 5\n"
		    "max_output = 2K\nfingerprint = " PIN "=\n"
		    "[root six:all]\npath = /\naccess = Read-Write\nauto = yes\nmax_file = 3K\n"
		    "[artifacts]\nenabled = yes\ndomain = Files.example.com\n");
	assert_string_equal(config->hosts[0].host, "gpu.example.com");
	assert_int_equal(config->hosts[0].port, 22);
	assert_int_equal(config->hosts[0].timeout, 120);
	assert_int_equal(config->hosts[0].max_output, 1 << 20);
	assert_string_equal(config->key_files.items[0], format("%s/key", scratch));
	assert_string_equal(config->hosts[1].host, "::1");
	assert_string_equal(config->hosts[1].fingerprints.items[0], PIN);
	assert_string_equal(config->references.items[0], "SSH_AUTH_SOCK");
	assert_ptr_equal(config->roots[0].host, &config->hosts[0]);
	assert_string_equal(config->roots[0].path, "/home/lab");
	assert_false(config->roots[0].writable || config->roots[0].automatic);
	assert_string_equal(config->roots[1].path, "/");
	assert_true(config->roots[1].writable && config->roots[1].automatic);
	assert_string_equal(config->artifacts.domains.items[0], "files.example.com");
	accept_text(HOST);
	assert_false(config->artifacts.enabled);
	assert_string_equal(config->references.items[0], "SSH_AUTH_SOCK");
}

TEST(a_mistake_is_named_by_its_line)
{
	refuse_text("[ssh]\n", 1, "[ssh ALIAS]");
	refuse_text(HOST "[ssh GPU]\n", 6, "line 1 has the same name");
	refuse_text("[ssh a]\nuser = u\nagent = yes\n", 1, "has no host");
	refuse_text("[ssh a]\nhost = h\nuser = u\n", 1, "no way to log in");
	refuse_text(HOST "agent = yes\n", 1, "several ways");
	refuse_text("[ssh a]\nagent = yes\npassphrase_ref = A_B\n", 1, "unlocks a key_file");
	refuse_text("[ssh a]\nhost = lab@h\n", 2, "user = NAME");
	refuse_text("[ssh a]\nkey_file = ~/k.pub\n", 2, "public key");
	refuse_text(HOST "passphrase = x\n", 6, "a secret does not belong");
	refuse_text(HOST "fingerprint = MD5:00:11\n", 6, "--scan");
	refuse_text(HOST "fingerprint = " PIN "0\n", 6, "not a fingerprint");
	refuse_text(HOST "timeout = 0\n", 6, "1 or more");
	refuse_text(HOST "max_timeout = soon\n", 6, "like 90m");
	refuse_text(HOST "env = LD_PRELOAD\n", 6, "other code");
	refuse_text(HOST "env = A, B\n", 6, "line of its own");
	refuse_text(HOST "allow = A=b c\n", 6, "env = NAME");
	refuse_text(HOST "max_output = 0\n", 6, "like 1M");
	refuse_text(HOST "allow = a | b\n", 6, "one command");
	refuse_text(HOST "allow = a ... b\n", 6, "only at the end");
	refuse_text(HOST "deny = reboot...\n", 6, "put a space");
	refuse_text(HOST "deny = reboot, halt\n", 6, "several programs");
	refuse_text(HOST "deny = cat \u201ca b\u201d\n", 6, "curly");
	refuse_text(HOST "deny = cat ~/x\n", 6, "not expanded");
	refuse_text(HOST "allow = cat a?\n", 6, "only wildcard");
	refuse_text(HOST "[root work]\n", 6, "[root ALIAS:NAME]");
	refuse_text(HOST "[root gp:work]\npath = /a\n", 6, "no [ssh] section");
	refuse_text(HOST "[root gpu:work]\n", 6, "has no path");
	refuse_text(HOST "[root gpu:work]\npath = ~/a\n", 7, "without ~");
	refuse_text(HOST "[root gpu:work]\npath = /a/../b\n", 7, "..");
	refuse_text("[artifacts]\ndomain = *.example.com\n", 2, "no wildcards");
	refuse_text("[artifacts]\ndomain = https://example.com\n", 2, "no scheme");
}

TEST(keys_are_known_in_spite_of_a_mistake)
{
	refuse_text("[ssh a b]\nkey_file = /one\nagent = yse\n[ssh c]\nkey_file = /two\n", 1,
		    "alias");
	assert_int_equal(config->key_files.count, 2);
	assert_string_equal(config->references.items[0], "SSH_AUTH_SOCK");
}

TEST(a_host_is_found_by_alias_or_by_a_name_that_only_it_has)
{
	accept_text(HOST "[ssh a]\nhost = twin\nuser = a\nagent = yes\n"
			 "[ssh b]\nhost = twin\nuser = b\nagent = yes\n");
	assert_ptr_equal(hosts_find(config, "GPU", &fault), config->hosts);
	assert_ptr_equal(hosts_find(config, "gpu.example.com", &fault), config->hosts);
	assert_null(hosts_find(config, "twin", &fault));
	assert_holds(fault.message, "one of a, b");
	assert_null(hosts_find(config, "other", &fault));
	assert_holds(fault.message, "one of gpu, a, b");
	assert_null(hosts_find(config, "a", &fault));
	assert_holds(fault.message, "belay.ini:6: this [ssh] section has no fingerprint");
}

TEST(user_and_port_choose_between_sections_with_one_address)
{
	accept_text(
		"[ssh a]\nhost = twin\nuser = a\nagent = yes\n[ssh b]\nhost = twin\nuser = b\nagent = yes\n"
		"[ssh twin]\nhost = twin\nuser = b\nport = 2222\nagent = yes\n");
	assert_ptr_equal(hosts_find_unpinned(config, "twin", "a", "", &fault), &config->hosts[0]);
	assert_ptr_equal(hosts_find_unpinned(config, "twin", "b", "22", &fault), &config->hosts[1]);
	assert_ptr_equal(hosts_find_unpinned(config, "twin", "", "2222", &fault),
			 &config->hosts[2]);
	assert_null(hosts_find_unpinned(config, "twin", "c", "", &fault));
	assert_null(hosts_find_unpinned(config, "a", "b", "", &fault));
	assert_holds(fault.message, "another user");
}

TEST(only_harmless_and_listed_variables_can_be_set)
{
	accept_text(HOST "auto = a\nallow = b\ndeny = c\nenv = WANDB_MODE\n");
	expect("auto", "CUDA_VISIBLE_DEVICES=0,1 WANDB_MODE=off a");
	expect("auto", "env OMP_NUM_THREADS=4 a");
	expect("ask", "export WANDB_MODE=off && b");
	expect("refused", "OTHER=1 a");
	assert_holds(fault.message, "`env = OTHER`");
	expect("refused", "env OTHER=1 a");
	expect("refused", "env TZ=UTC d");
	expect("refused", "env -i a");
	expect("refused", "export TZ=UTC PATH=x && a");
	expect("refused", "export TZ=UTC a");
	accept_text(HOST "auto = ...\ndeny = c\n");
	expect("refused", "LD_PRELOAD=x a");
	expect("refused", "PYTHONPATH=. a");
	expect("refused", "TZ=UTC c");
	expect("refused", "env TZ=UTC c");
}

TEST(a_push_that_cannot_be_read_always_asks)
{
	accept_text(HOST "auto = ...\n");
	expect("auto", "git-receive-pack r");
	expect("ask", "cat | git-receive-pack r");
	expect("ask", "git -c a=b receive-pack r");
	expect("ask", "/usr/bin/git-receive-pack --stateless-rpc r");
}

TEST(deny_beats_auto_and_auto_beats_allow)
{
	accept_text(HOST "allow = git ...\nauto = git status ...\ndeny = git status --ignored\n");
	expect("ask", "git push");
	assert_int_equal(ruling.line, 6);
	expect("auto", "git 'sta'tus");
	assert_int_equal(ruling.line, 7);
	expect("refused", "git status --ign\\ored");
	assert_holds(fault.message, "belay.ini:8: ");
	expect("refused", "gitk");
	assert_holds(fault.message, "use `git status ...`, `git ...`, or ask");
	accept_text(HOST);
	expect("refused", "true");
	expect("refused", "cd work && true");
	assert_holds(fault.message, "add a rule");
}

TEST(a_long_list_of_rules_ends_after_a_whole_one)
{
	char buffer[4096];
	struct text policy = TEXT_OVER(buffer);

	text_add(&policy, HOST);
	for (unsigned i = 0; i < 40; i++) {
		text_add(&policy, "allow = tool 'one, two' ");
		text_add_number(&policy, i, 10);
		text_add_char(&policy, '\n');
	}
	accept_text(buffer);
	expect("refused", "tool");
	assert_holds(fault.message, "use `tool 'one, two' 0`, ");
	assert_holds(fault.message, "`, ..., or ask");
}

TEST(the_strictest_verdict_counts)
{
	accept_text(HOST "auto = a\nallow = b\n");
	expect("auto", "a 2>&1 | a && a");
	expect("ask", "a | b && a");
	assert_int_equal(ruling.line, 7);
	expect("refused", "b && a | c");
	assert_holds(fault.message, "`c` is refused");
	expect("auto", "a; a || a");
	expect("ask", "a; b");
	expect("refused", "a || c");
	expect("refused", "a\nc");
	expect("refused", "a a");
}

TEST(a_wildcard_stays_in_its_word_and_its_folder)
{
	accept_text(HOST "auto = cat logs/*\nauto = tail -n * *.log\nauto = tool --to=* -o*\n"
			 "auto = ls ../up/*\nauto = echo '*' '[a]' '...'\nauto = go *\n");
	expect("auto", "cat logs/a/b..c");
	expect("auto", "cat 'logs/a b'");
	expect("refused", "cat logs/a /etc/shadow");
	expect("refused", "cat logs/../x");
	expect("refused", "cat logs/a/..");
	expect("refused", "cat");
	expect("auto", "tail -n 5 a.log");
	expect("refused", "tail -n -f a.log");
	expect("refused", "tail -n 5 --pid=1.log");
	expect("refused", "tail -n 5 ../a.log");
	expect("auto", "tool --to=a -ob");
	expect("refused", "tool --to=../a -ob");
	expect("refused", "tool --to=a -o..");
	expect("auto", "ls ../up/a");
	expect("refused", "ls ../up/../a");
	expect("auto", "echo '*' '[a]' ...");
	expect("refused", "echo x '[a]' ...");
	expect("refused", "echo '*' a ...");
	expect("auto", "go ./...");
	expect("auto", "go main..");
}

TEST(a_denial_starts_at_the_program_and_is_read_widely)
{
	accept_text(HOST "auto = ...\ndeny = reboot \u2026\ndeny = smi --reset ...\n"
			 "deny = cat\u00a0*\ndeny = git push -f -o x ...\n");
	expect("auto", "last reboot");
	expect("refused", "reboot now");
	expect("refused", "/sbin/reboot");
	expect("auto", "smi -i 0");
	expect("refused", "smi -i 0 --reset");
	expect("refused", "cat ../x");
	expect("refused", "cat -n");
	expect("refused", "git push origin -o y -o x -f");
	expect("auto", "git push -f -o y x");
	expect("auto", "git log push -f -o x");
	accept_text(HOST
		    "auto = ...\ndeny = a --reset ...\ndeny = b --to x ...\ndeny = c --to=x\n");
	expect("refused", "a -i --reset=0");
	expect("auto", "a --reset-not=0");
	expect("refused", "b --to=x");
	expect("auto", "b --to=y");
	expect("refused", "c --to x");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(the_sections_are_read_in_any_order_with_their_defaults),
		RUN(a_mistake_is_named_by_its_line),
		RUN(keys_are_known_in_spite_of_a_mistake),
		RUN(a_host_is_found_by_alias_or_by_a_name_that_only_it_has),
		RUN(user_and_port_choose_between_sections_with_one_address),
		RUN(only_harmless_and_listed_variables_can_be_set),
		RUN(a_push_that_cannot_be_read_always_asks),
		RUN(deny_beats_auto_and_auto_beats_allow),
		RUN(a_long_list_of_rules_ends_after_a_whole_one),
		RUN(the_strictest_verdict_counts),
		RUN(a_wildcard_stays_in_its_word_and_its_folder),
		RUN(a_denial_starts_at_the_program_and_is_read_widely),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	config_free(config);
	return failed;
}
