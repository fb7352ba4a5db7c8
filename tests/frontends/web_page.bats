# SPDX-License-Identifier: MIT
# The page of `belay web`, in Chromium.
load ../lib/helpers
load ../lib/web

@test "hostile names and contents stay text, in a wide window and a narrow one" {
	browse web_page hostile_names
}

@test "the keyboard alone browses, compares, searches, copies and undoes" {
	browse web_page keyboard
}

@test "news keeps the focus and the scroll, and long lists are paged" {
	browse web_page live_pages
}

@test "it asks before it destroys, and explains a missing token, a refusal, a lost blob and a stopped server" {
	browse web_page troubles
}
