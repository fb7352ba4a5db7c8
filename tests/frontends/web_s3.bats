# SPDX-License-Identifier: MIT
# The page of `belay web` and requests to MinIO.
load ../lib/helpers
load ../lib/web
load ../servers/s3

setup_file() {
	start_server
}

teardown_file() {
	stop_server
}

@test "a request shows who asks and every file, and its grant lasts until it is revoked" {
	check_grant s3://lab
}
