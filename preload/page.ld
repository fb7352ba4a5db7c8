/* SPDX-License-Identifier: MIT */
/* What start-up writes fills most of a page. Left to itself, GNU ld lets it begin wherever the
   code happens to end, and so reach into a second. */
SECTIONS { . = ALIGN(CONSTANT(COMMONPAGESIZE)); } INSERT BEFORE .init_array;
