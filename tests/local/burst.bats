# SPDX-License-Identifier: MIT
# A process that changes files in a burst maps its journal, and reuses what it knows of a directory.
load ../lib/helpers
load ../lib/library

# burst CODE: Python, in which churn(N) creates N files and so is in a burst afterwards.
burst() {
	supervised /usr/bin/python3 -IS -c "
import itertools, os, sys, threading, time
names = itertools.count()
def churn(count, directory='.'):
    for _ in range(count):
        os.close(os.open(f'{directory}/new-{next(names)}', os.O_WRONLY | os.O_CREAT))
$1"
}

journals() {
	cat "$XDG_DATA_HOME"/belay/trash/journal/*/*
}

assert_was_mapped() {
	journals | grep -q '^ ' || fail 'no journal has an extent'
}

@test "a burst of every kind of change is undone, and leaves no descriptor or mapping behind" {
	mkdir old
	(cd old && seq 900 | split -l 1 -a 3)
	undoable burst "
before = os.listdir('/proc/self/fd')
for n, name in enumerate(sorted(os.listdir('old'))):
    churn(1)
    if n % 3 == 0:
        os.unlink('old/' + name)
    elif n % 3 == 1:
        os.rename('old/' + name, 'old/moved-' + name)
    else:
        with open('old/' + name, 'w') as file:
            file.write('new')
assert os.listdir('/proc/self/fd') == before
assert open('/proc/self/maps').read().count('/journal/') <= 1"
	assert_was_mapped
}

@test "a kill of the writer and of its reaper loses no entry" {
	local before
	mkdir old
	(cd old && seq 500 | split -l 1 -a 3)
	before=$(snapshot .)
	run burst "
reaper = int(open(f'/proc/{os.getppid()}/stat').read().rsplit(')')[-1].split()[1])
assert open(f'/proc/{reaper}/comm').read().startswith('belay')
for name in os.listdir('old'):
    os.unlink('old/' + name)
    churn(1)
os.kill(reaper, 9)
os.kill(os.getpid(), 9)"
	assert_was_mapped
	assert_equal "$(journals | grep -c '^remove') $(journals | grep -c '^create')" '500 500'
	undo
	assert_reverted "$before" .
}

@test "every entry of a burst is settled and counted, however often it is read meanwhile" {
	local reader
	while [[ ! -e $TMPDIR/done ]]; do belay log &>/dev/null; done &
	reader=$!
	burst "
for _ in range(20):
    churn(150)
    time.sleep(0.005)"
	touch "$TMPDIR/done"
	wait "$reader"
	assert_was_mapped
	assert_equal "$(journals | awk '$1 == "settled" { print $2 }' | sort -u | wc -l)" 3000
	assert_contains "$(belay log)" 'created 3,000 files'
}

@test "threads and forked children lose no entry, and write none ahead of its cause" {
	undoable burst "
def nest(top):
    for n in range(200):
        os.mkdir(f'{top}-{n}')
        inner = threading.Thread(target=churn, args=(2, f'{top}-{n}'))
        inner.start()
        inner.join()
churn(100)
child = os.fork()
workers = [threading.Thread(target=nest, args=(f'{child}-{n}',)) for n in range(3)]
for worker in workers:
    worker.start()
for worker in workers:
    worker.join()
if child:
    os.wait()"
	assert_was_mapped
	journals | awk -F '\t' -v top="$PWD" '
		$1 == "operation" { ours = $5 == 0 }
		ours && $1 == "create" {
			parent = $17; sub("/[^/]*$", "", parent)
			if (parent != top && !(parent in made)) exit 1
			made[$17]; count++
		}
		END { exit count != 100 + 2 * 3 * 200 * 3 }'
}

@test "a directory that is moved in mid-burst, by another process, is known by its new path" {
	mkdir d0
	undoable burst "
ask, tell = os.pipe(), os.pipe()
if os.fork() == 0:
    for n in range(20):
        os.read(ask[0], 1)
        os.rename(f'd{n}', f'd{n + 1}')
        os.write(tell[1], b'.')
    os._exit(0)
for n in range(20):
    churn(100, f'd{n}')
    os.write(ask[1], b'.')
    os.read(tell[0], 1)"
	assert_equal "$(entries | grep -o '^create file d[0-9]*/' | uniq -c | grep -c '^ *100 ')" 20
}

@test "a directory that gets the inode of one just removed is known by its own path" {
	seq 100 | split -l 1 -a 3
	undoable burst "
for name in os.listdir():
    os.mkdir(f'for-{name}')
    os.rename(name, f'for-{name}/file')
    os.unlink(f'for-{name}/file')
    os.rmdir(f'for-{name}')"
}

@test "the same name under another working directory or descriptor is another file" {
	mkdir a b
	(cd a && seq 1 200 | split -l 1 -a 3)
	(cd b && seq 201 400 | split -l 1 -a 3)
	undoable burst "
top = os.getcwd()
for n, name in enumerate(os.listdir('a')):
    for directory in ('a', 'b') if n % 4 < 2 else ('b', 'a'):
        os.chdir(f'{top}/{directory}')
        fd = os.open('.', os.O_RDONLY)
        os.unlink(name, dir_fd=fd if n % 2 else None)
        os.close(fd)"
}

@test "a directory that is locked in mid-burst refuses a removal, and nothing is logged of it" {
	mkdir d
	(cd d && seq 101 | split -l 1 -a 3)
	burst "
*others, last = os.listdir('d')
for name in others:
    os.unlink('d/' + name)
os.chmod('d', 0o555)
try:
    os.unlink('d/' + last)
    sys.exit(1)
except PermissionError:
    pass"
	assert_contains "$(belay log)" 'removed 100 files'
	undo
	assert_equal "$(cat d/* | sort -n)" "$(seq 101)"
}

@test "a burst goes on being kept after its operation has been deleted" {
	local writer
	make_files precious
	burst "
churn(300)
os.mkdir('$TMPDIR/paused')
while not os.path.exists('$TMPDIR/go'):
    time.sleep(0.001)
os.unlink('precious')" &
	writer=$!
	until_true test -e "$TMPDIR/paused"
	until_true belay trash empty --yes
	touch "$TMPDIR/go"
	wait "$writer"
	belay trash restore precious
	assert_file precious precious
}

@test "a program outlives the pages of its last extent" {
	local ending writer
	mkfifo "$TMPDIR/go"
	# A journal that is cut short faults as one does whose volume has filled up or failed.
	for ending in 'churn(1)' pass; do
		rm -f "$TMPDIR/paused" ./new-*
		burst "
while '/journal/' not in open('/proc/self/maps').read():
    assert next(names) < 5000, 'no journal is mapped'
    churn(50)
time.sleep(0.02)
print('paused', flush=True)
open('$TMPDIR/go').read()
$ending" >"$TMPDIR/paused" &
		writer=$!
		until_true test -s "$TMPDIR/paused"
		truncate -s 0 "$XDG_DATA_HOME"/belay/trash/journal/*/*
		: >"$TMPDIR/go"
		wait "$writer"
	done
}

@test "an extent that an earlier boot left open holds no reader up" {
	make_files a
	supervised /bin/rm a
	printf '\nextent\t%s\n%100s\n' 9000000000000000000 '' >>"$(echo "$XDG_DATA_HOME"/belay/trash/journal/*/*)"
	undo
	assert_file a a
}

@test "changes through descriptors are recorded under the paths that their files have by then" {
	mkdir a b
	make_files a/one b/two
	undoable burst "
one, two, directory = (os.open(path, os.O_RDONLY) for path in ('a/one', 'b/two', 'b'))
churn(100, 'a')
os.fchmod(one, 0o600)
os.fchmod(os.pipe()[0], 0o400)
os.rename('b', 'c')
os.fchmod(two, 0o600)
os.fchmod(directory, 0o700)
os.utime(one, (1, 1))"
	assert_equal "$(journals | awk -F '\t' '$1 == "operation" { ours = $5 == 0 } ours && $1 == "alter" { print $17 }')" \
		"$(printf '%s\n' "$PWD"/{a/one,c/two,c,a/one})"
}
