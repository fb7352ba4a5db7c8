// SPDX-License-Identifier: MIT
// scripts/lint installs these modules, and points NODE_PATH at them.
const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
	js.configs.recommended,
	{ files: ["cli/web/page/**"], languageOptions: { globals: globals.browser } },
	{ files: ["tests/**"], languageOptions: { globals: globals.node } },
];
