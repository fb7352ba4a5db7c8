// SPDX-License-Identifier: MIT
// Starts the page. A panel is a module with a refresh function, which `follow` keeps calling.
import { takeToken } from "./api.js";
import * as detail from "./detail.js";
import { listen } from "./keys.js";
import * as list from "./list.js";
import { follow, startPolling } from "./live.js";
import { LATEST, announce, go, here, markBody, onMove } from "./place.js";
import * as remote from "./remote.js";
import * as usage from "./usage.js";

takeToken();
if (!here()) go(LATEST, "replaceState");
markBody();
// A server that has been started again on the same port has a link that differs only there.
addEventListener("popstate", () => (takeToken() ? location.reload() : announce()));

onMove(list.redraw);
onMove(detail.refresh);
onMove(remote.redraw);
follow(list.refresh);
follow(detail.refresh);
follow(usage.refresh);
listen();
startPolling(remote);
