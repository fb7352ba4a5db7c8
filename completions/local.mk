# SPDX-License-Identifier: MIT
bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions

dist_bashcompletion_DATA = completions/bash/belay
dist_zshcompletion_DATA = completions/zsh/_belay
