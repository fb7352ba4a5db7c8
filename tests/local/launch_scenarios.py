# SPDX-License-Identifier: MIT
"""Usage: launch_scenarios.py SCENARIO [WRAPPER...]

Plays one scenario with WRAPPER before its command. It fails, or prints what is left to compare.
"""
import os
import resource
import shlex
import signal
import subprocess
import sys
from signal import (SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGQUIT, SIGRTMIN, SIGSTOP,
                    SIGTERM, SIGTSTP, SIGTTIN, SIGTTOU, SIGUSR1, SIGWINCH)

sys.path[:0] = [os.path.dirname(__file__), os.path.dirname(__file__) + "/../lib"]
from checks import expect, wait_for
from launch_tools import (LAST, PUPPET, Job, Puppet, Shell, Stream, await_death, await_state,
                          open_terminal, parent, resize, stat, wrapper)

STOPS = [SIGTSTP, SIGTTIN, SIGTTOU, SIGSTOP]
CATCHABLE = sorted(signal.valid_signals() - {SIGKILL, SIGSTOP, LAST})
FATAL = sorted(signal.valid_signals() - {*STOPS, SIGCHLD, SIGCONT, signal.SIGURG, SIGWINCH})
CTRL_C, CTRL_D, CTRL_Z, CTRL_BACKSLASH = "\x03", "\x04", "\x1a", "\x1c"
# Answers each line, which shows that it runs and may read the terminal.
ECHO = "sh -c 'while read -r line; do echo \"$$ got $line\"; done; exit 7'"


def echoes(shell):
    shell.type("this")
    return int(shell.expect(r"(\d+) got this")[1])


def echoes_until_ctrl_z(shell):
    reader = echoes(shell)
    shell.press(CTRL_Z)
    shell.expect("Stopped")
    await_state(reader, "T")


def helpers_of(puppet):
    witness = parent(puppet.command)
    reaper = parent(witness)
    expect(parent(reaper), puppet.pid)
    return reaper, witness


# The end

def exit_status():
    for status in 0, 1, 2, 126, 127, 130, 255:
        expect(Job("sh", "-c", f"exit {status}").next_change(), ("exited", status))


def death_by_signal():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for number in FATAL:
        expect(Job("sh", "-c", f"kill -{int(number)} $$").next_change(), ("killed", number))


def death_by_a_signal_that_the_caller_ignored():
    def setup():
        signal.signal(SIGINT, signal.SIG_IGN)
        signal.signal(SIGCHLD, signal.SIG_IGN)

    puppet = Puppet(setup=setup)
    os.kill(puppet.pid, SIGINT)
    expect(puppet.next_change(), ("killed", SIGINT))


def no_core():
    limit = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (limit, limit))
    job = Job("sh", "-c", "ulimit -c 0; kill -QUIT $$")
    status = os.waitpid(job.pid, 0)[1]
    expect(os.WTERMSIG(status), SIGQUIT)
    assert not (wrapper and os.WCOREDUMP(status))
    expect(os.listdir(), [])


def killed_outright():
    for kill in os.kill, os.killpg:
        puppet = Puppet()
        kill(puppet.pid, SIGKILL)
        expect(puppet.next_change(), ("killed", SIGKILL))
        await_death(puppet.command)


def killed_while_stopped():
    for stop in SIGTSTP, SIGSTOP:
        for victim in "pid", "command":
            puppet = Puppet()
            os.killpg(puppet.pid, stop)
            expect(puppet.next_change(), ("stopped", stop))
            os.kill(getattr(puppet, victim), SIGKILL)
            expect(puppet.next_change(), ("killed", SIGKILL))
            await_death(puppet.command)


def signalled_while_starting():
    for _ in range(25):
        for kill in os.kill, os.killpg:
            job = Job("cat")
            kill(job.pid, SIGTERM)
            expect(job.next_change(), ("killed", SIGTERM))
            expect(job.output.rest(), "")


# What is inherited

def signal_state():
    def setup():
        for number in SIGCHLD, SIGINT, SIGHUP, SIGPIPE:
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [SIGUSR1, SIGTERM, SIGRTMIN])

    for each in None, setup:
        job = Job("sed", "-En", "/^Sig(Blk|Ign)/p", "/proc/self/status", setup=each)
        print(job.output.line(), job.output.line())
        expect(job.next_change(), ("exited", 0))


def surroundings():
    def setup():
        os.umask(0o137)
        os.nice(3)
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, 50))

    puppet = Puppet(setup=setup)
    expect(puppet.do("os.getpgrp(), os.getsid(0)"), str((os.getpgrp(), os.getsid(0))))
    expect(puppet.do("os.umask(0), os.getcwd()"), str((0o137, os.getcwd())))
    print(puppet.do("os.nice(0), open('/proc/self/limits').read()"))
    puppet.finish()


def descriptors():
    script = 'for n in {0..200}; do [ ! -e /proc/$$/fd/$n ] || all+=" $n"; done; echo $all >fds'
    for redirections, expected in [("", "0 1 2"), ("<&- >&- 2>&-", ""), (">&-", "0 2"),
                                   ("<&- 3>&2 7>&2 200>&2", "1 2 3 7 200")]:
        subprocess.run(["bash", "-c", f'exec "$@" {redirections}', "-", *wrapper, "bash", "-c",
                        script], check=True)
        with open("fds") as file:
            expect(file.read().strip(), expected)


def closed_pipes():
    reader, writer = os.pipe()
    puppet = Puppet(pass_fds=[writer])
    os.close(writer)
    puppet.do(f"os.close({writer})")
    expect(Stream(reader).rest(), "")
    puppet.send("os.close(1), signal.pause()")
    expect(puppet.output.rest(), "")
    os.kill(puppet.pid, SIGTERM)
    expect(puppet.next_change(), ("killed", SIGTERM))

    job = Job("yes")
    job.process.stdout.close()
    expect(job.next_change(), ("killed", SIGPIPE))


# Signals

def each_signal_once(kill, numbers):
    puppet = Puppet(*CATCHABLE)
    for _ in range(5):
        for number in numbers:
            kill(puppet, number)
            expect(puppet.signals(), [number])
    puppet.finish()


def signal_to_the_process():
    each_signal_once(lambda puppet, number: os.kill(puppet.pid, number), CATCHABLE)


def signal_to_the_group():
    each_signal_once(lambda puppet, number: os.killpg(puppet.pid, number),
                     [number for number in CATCHABLE if number != SIGCHLD])


def signal_both_ways_in_turn():
    puppet = Puppet(SIGINT, SIGCONT)
    for _ in range(50):
        for number in SIGINT, SIGCONT:
            for kill in os.killpg, os.kill:
                kill(puppet.pid, number)
                expect(puppet.signals(), [number])


def real_time_signals_are_counted():
    puppet = Puppet(SIGRTMIN)
    for kill in [os.kill, os.killpg, os.killpg, os.kill] * 50:
        kill(puppet.pid, SIGRTMIN)
    expect(puppet.signals(), [SIGRTMIN] * 200)


def inherited_alarm():
    job = Job("cat", setup=lambda: signal.setitimer(signal.ITIMER_REAL, 0.2))
    expect(job.next_change(), ("killed", signal.SIGALRM))


def command_leaves_the_callers_group():
    leader = subprocess.Popen("cat", stdin=subprocess.PIPE, preexec_fn=os.setpgrp)
    puppet = Puppet(SIGTERM, setup=lambda: os.setpgid(0, leader.pid))
    puppet.do("os.setpgrp()")
    os.killpg(leader.pid, SIGTERM)
    expect(puppet.signals(), [])
    os.kill(puppet.pid, SIGTERM)
    expect(puppet.signals(), [SIGTERM])


def command_makes_itself_a_group_leader():
    for number in SIGTERM, SIGKILL:
        job = Job("timeout", "1000", "sh", "-c", "echo $$; exec sleep 1000")
        child = int(job.output.line())
        os.killpg(job.pid, number)
        job.next_change()
        await_death(child)


def signal_by_name():
    for pattern in ["-x", "belay"], ["-f", "^belay run"]:
        puppet = Puppet(SIGTERM)
        subprocess.run(["pkill", "-g", str(puppet.pid), *pattern], check=True)
        expect(puppet.signals(), [SIGTERM])
        puppet.finish()


# Stops

def stops():
    puppet = Puppet()
    targets = [(os.killpg, puppet.pid), (os.kill, puppet.pid), (os.kill, puppet.command)]
    for number in STOPS * 3:
        for stop, stopped in targets:
            for resume, resumed in targets:
                # belay cannot see a SIGSTOP that hits the front itself, so neither passes it
                # on nor undoes it.
                if number == SIGSTOP and stopped != puppet.command and (
                        stop == os.kill or resumed == puppet.command):
                    continue
                stop(stopped, number)
                expect(puppet.next_change(), ("stopped", number))
                await_state(puppet.command, "T")
                resume(resumed, SIGCONT)
                expect(puppet.do("'running'"), "running")
                expect(puppet.signals(), [])
    puppet.finish()


def resumed_once():
    puppet = Puppet(SIGCONT)
    for _ in range(10):
        for number in SIGTSTP, SIGSTOP:
            for resume in os.killpg, os.kill:
                os.killpg(puppet.pid, number)
                expect(puppet.next_change(), ("stopped", number))
                await_state(puppet.command, "T")
                resume(puppet.pid, SIGCONT)
                expect(puppet.signals(), [SIGCONT])


def stop_cancelled_at_once():
    puppet = Puppet()
    for _ in range(100):
        for number in SIGTSTP, SIGSTOP:
            for kill, target in (os.killpg, puppet.pid), (os.kill, puppet.command):
                kill(target, number)
                os.sched_yield()
                kill(target, SIGCONT)
                expect(puppet.signals(), [])
    puppet.finish()


# On a terminal

def keys_and_window():
    master, _, lead_session = open_terminal()
    puppet = Puppet(SIGINT, SIGQUIT, SIGTSTP, SIGWINCH, setup=lead_session)
    for size in range(10, 30):
        for key, number in (CTRL_C, SIGINT), (CTRL_BACKSLASH, SIGQUIT), (CTRL_Z, SIGTSTP):
            os.write(master, key.encode())
            expect(int(puppet.output.line()), number)
            expect(puppet.signals(), [])
        resize(master, size, 80)
        expect(puppet.signals(), [SIGWINCH])
    expect(puppet.do("os.get_terminal_size(os.open('/dev/tty', 0)).lines"), "29")


def hang_up():
    master, _, lead_session = open_terminal()
    puppet = Puppet(SIGHUP, SIGCONT, setup=lead_session)
    os.close(master)
    expect([int(puppet.output.line()), int(puppet.output.line())], [SIGHUP, SIGCONT])
    expect(puppet.signals(), [])
    puppet.finish()


def ctrl_z_with_no_shell_to_return_to():
    master, _, lead_session = open_terminal()
    puppet = Puppet(SIGWINCH, SIGINT, setup=lead_session)
    os.write(master, (CTRL_Z + CTRL_C).encode())
    expect(int(puppet.output.line()), SIGINT)
    expect(puppet.signals(), [])
    puppet.finish()


def ctrl_c():
    shell = Shell()
    shell.start(f"{ECHO}; went_on=yes")
    echoes(shell)
    shell.press(CTRL_C)
    wait_for(lambda: os.tcgetpgrp(shell.fd) == shell.process.pid, "the shell has the terminal")
    shell.check("$? $went_on", "130 ")


def ctrl_z_fg_bg():
    shell = Shell()
    for pipeline in "", " | (cat; exit 7)":
        shell.start(ECHO + pipeline)
        for _ in range(5):
            echoes_until_ctrl_z(shell)
            shell.check("$?", 128 + SIGTSTP)
            if not pipeline:
                shell.type("bg; wait %%")
                shell.check("$?", 128 + SIGTTIN)
            shell.type("fg")
        echoes(shell)
        shell.press(CTRL_D)
        shell.check("$?", 7)


def background_output():
    shell = Shell()
    shell.type("stty tostop")
    shell.start("expr 6 '*' 7000000 & wait $!")
    shell.check("$?", 128 + SIGTTOU)
    shell.type("fg")
    shell.expect("42000000")
    shell.check("$?", 0)


def stopped_job_loses_its_shell():
    shell = Shell()
    shell.start(shlex.join(PUPPET) + " 64")
    command = int(shell.expect(r"(\d+)\r\n")[1])
    shell.press(CTRL_Z)
    shell.expect("Stopped")
    shell.process.kill()
    await_death(command)


def inner_bash():
    shell = Shell()
    shell.start(shlex.join(Shell.COMMAND))
    inner = shell.ask("$$")
    assert inner != str(shell.process.pid)
    shell.type(ECHO)
    echoes_until_ctrl_z(shell)
    shell.check("$$", inner)
    shell.type("fg")
    echoes(shell)
    shell.press(CTRL_D)
    shell.check("$?", 7)
    for _ in range(3):
        shell.type("suspend")
        shell.expect("Stopped")
        shell.check("$$", shell.process.pid)
        shell.type("fg")
        shell.check("$$", inner)
    shell.type("exit 5")
    shell.check("$? $$", f"5 {shell.process.pid}")


def keeps_the_terminal(line):
    shell = Shell()
    shell.start(line)
    for _ in range(3):
        echoes_until_ctrl_z(shell)
        shell.check("$?", 128 + SIGTSTP)
        shell.type("fg")
    echoes(shell)
    shell.press(CTRL_D)
    shell.check("$?", 7)


def own_group_reads_the_terminal():
    lead = "import os, sys; os.setpgrp(); os.execvp('sh', sys.argv[1:])"
    keeps_the_terminal(f"{sys.executable} -ISc {shlex.quote(lead)} {ECHO}")


def child_of_timeout_reads_the_terminal():
    keeps_the_terminal(f"timeout 1000 {ECHO}")


def pipeline_after_timeout_reads_the_terminal():
    shell = Shell()
    shell.start(f"timeout 1000 yes | {{ read -r line; {ECHO} </dev/tty; }}")
    for _ in range(200):
        echoes(shell)
    shell.press(CTRL_D)
    shell.check("$?", 7)


# What is left behind

def start_daemon():
    """Returns the job, which ends at the end of its input, and its daemon's pid."""
    os.mkfifo("go")
    daemon = "echo $$; exec >&- 2>&-; read x <go; echo new >file; rm go"
    job = Job("sh", "-c", f"setsid sh -c '{daemon}' </dev/null & read x; exit 7",
              stderr=subprocess.STDOUT)
    return job, int(job.output.line())


def daemon_works(daemon):
    with open("file", "w") as file:
        file.write("old\n")
    with open("go", "w") as go:
        go.write("\n")
    await_death(daemon)
    with open("file") as file:
        expect(file.read(), "new\n")
    assert not os.path.exists("go")


def daemon_outlives_the_command():
    job, daemon = start_daemon()
    job.process.stdin.close()
    expect(job.next_change(), ("exited", 7))
    expect(job.output.rest(), "")
    daemon_works(daemon)


def daemon_outlives_the_group():
    job, daemon = start_daemon()
    os.killpg(job.pid, SIGKILL)
    expect(job.next_change(), ("killed", SIGKILL))
    expect(job.output.rest(), "")
    daemon_works(daemon)


def reaper_stays_for_a_daemon():
    job, daemon = start_daemon()
    job.process.stdin.close()
    job.next_change()
    reaper = parent(daemon)
    assert reaper != 1 and os.getsid(reaper) == reaper
    daemon_works(daemon)
    await_death(reaper)


def nothing_is_left():
    for _ in range(10):
        puppet = Puppet()
        helpers = helpers_of(puppet)
        puppet.finish()
        expect([stat(pid) for pid in helpers], [None, None])


def orphans_are_reaped():
    job = Job("sh", "-c", "(true & echo $!); read x; exit 7")
    orphan = int(job.output.line())
    wait_for(lambda: stat(orphan) is None, "the orphan is reaped")
    job.process.stdin.close()
    expect(job.next_change(), ("exited", 7))


def helpers_killed():
    for victims in [0], [1], [0, 1], [1, 0]:
        puppet = Puppet(SIGTERM)
        helpers = helpers_of(puppet)
        for victim in victims:
            os.kill(helpers[victim], SIGKILL)
            await_death(helpers[victim])
        os.kill(puppet.pid, SIGTERM)
        expect(puppet.signals(), [SIGTERM])
        for number in SIGTSTP, SIGSTOP:
            os.kill(puppet.command, number)
            expect(puppet.next_change(), ("stopped", number))
            os.kill(puppet.pid, SIGCONT)
            expect(puppet.signals(), [])
        puppet.finish()


def front_killed_after_a_helper():
    for victim in 0, 1:
        puppet = Puppet()
        helper = helpers_of(puppet)[victim]
        os.kill(helper, SIGKILL)
        await_death(helper)
        os.kill(puppet.pid, SIGKILL)
        await_death(puppet.command)


def process_one():
    wrapper[:0] = ["unshare", "--map-current-user", "--pid", "--fork", "--mount-proc"]
    expect(Job("sh", "-c", "(true &); exit 7").next_change(), ("exited", 7))
    expect(Job("sh", "-c", "kill -TERM $$").next_change(), ("exited", 128 + SIGTERM))
    job = Job("sh", "-c", "trap 'exit 9' TERM; sleep 1000 & echo ready; wait")
    job.output.line()
    first = subprocess.run(["pgrep", "-P", str(job.pid)], capture_output=True, check=True).stdout
    os.kill(int(first), SIGTERM)
    expect(job.next_change(), ("exited", 9))


wrapper += sys.argv[2:]
globals()[sys.argv[1]]()
