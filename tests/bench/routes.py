# SPDX-License-Identifier: MIT
"""Usage: routes.py ROUTE?QUERY...

Prints the seconds that `belay web` takes to answer these, for `compare --laps`. In a query,
key=PATH stands for the key of that path.
"""
import os
import sys
import time
from pathlib import Path
from urllib.parse import parse_qsl

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("frontends", "lib")]
from web_tools import Server  # noqa: E402

with Server() as server:
    start = time.perf_counter()
    for route, _, query in (word.partition("?") for word in sys.argv[1:]):
        arguments = dict(parse_qsl(query))
        if "key" in arguments:
            arguments["key"] = os.path.abspath(arguments["key"]).encode().hex()
        server.get(route, **arguments)
    print(time.perf_counter() - start)
