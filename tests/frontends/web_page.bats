# SPDX-License-Identifier: MIT
# The page of `belay web`, in Chromium.
load ../lib/helpers

scenario() {
	need chromium chromedriver
	PYTHONPATH=$TESTS/lib /usr/bin/python3 -BsS "$TESTS/frontends/web_page.py" "$@"
}

@test "hostile names and contents stay text, in a wide window and a narrow one" {
	scenario hostile_names
}

@test "the keyboard alone browses, compares, searches, copies and undoes" {
	scenario keyboard
}

@test "news keeps the focus and the scroll, and long lists are paged" {
	scenario live_pages
}

@test "it asks before it destroys, and explains a missing token, a refusal, a lost blob and a stopped server" {
	scenario troubles
}
