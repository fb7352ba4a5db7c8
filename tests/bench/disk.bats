# SPDX-License-Identifier: MIT
# What the trash costs in room, and what large files cost in time.
# shellcheck disable=SC2016 # The inner shell expands its own variables.
load bench

@test 'small updates of a large database' {
	local size peak=0 now run
	need sqlite3
	sqlite3 app.db 'create table t(x); insert into t select randomblob(1000) from generate_series(1, 195000)'
	size=$(du -k app.db | cut -f1)
	belay run -- sh -ec 'for n in $(seq 200); do
		belay mark >/dev/null
		sqlite3 app.db "update t set x = 0 where rowid = $n * 900"
	done' 3>&- &
	run=$!
	while kill -0 "$run" 2>/dev/null; do
		now=$(du -sk "$XDG_DATA_HOME/belay" 2>/dev/null | cut -f1)
		peak=$((now > peak ? now : peak))
		sleep 0.02
	done
	wait "$run"
	belay undo --yes
	assert_equal "$(sqlite3 app.db 'select count(*) from t where x = 0')" 199
	awk -v peak="$peak" -v size="$size" 'BEGIN {
		printf "# | The trash at its largest, over 200 steps that each update a row | %d MiB ", peak / 1024
		printf "| the database: %d MiB | %.2fx | 1.2x | %s |\n", size / 1024, peak / size,
			(peak <= 1.2 * size ? "yes" : "no")
	}' >&3
}

database() {
	need sqlite3
	sqlite3 app.db 'create table t(x); insert into t select randomblob(1000) from generate_series(1, 100000)'
	echo 'update t set x = randomblob(1000) where rowid = 50000;' >update.sql
}

@test 'a step that updates a large database many times' {
	database
	echo 'for n in $(seq 20); do sqlite3 app.db ".read update.sql"; done' >updates
	compare '20 `sqlite3` calls in one step, each updating a row of 100 MB' \
		'belay run -- sh updates' --beside unguarded 'sh updates' --target 4 \
		--prepare 'belay trash empty --yes >/dev/null; sync'
}

@test 'one update of a large database, after a pause' {
	local plain
	database
	cat >update <<-END
		sqlite3 app.db ".read update.sql"
		sleep 1.5
		[ -z "\$1" ] || belay mark >/dev/null
		$LAP sqlite3 app.db ".read update.sql"
	END
	plain=$(for _ in 1 2 3; do sh update; done | sort -g | awk 'NR == 2 { print $1 + 0.01 }')
	compare 'One such call in a step of its own, after a pause' 'belay run -- sh update mark' \
		--beside unguarded 'sh update' --seconds "$plain" --laps
}
