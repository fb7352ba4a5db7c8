# SPDX-License-Identifier: MIT
"""delay.py PORT MILLISECONDS: a proxy to a port on loopback that adds that round trip.

Prints its own port. Bytes are delayed, never throttled, and a connection costs a round trip too.
"""
import asyncio
import sys

PORT, ROUND_TRIP = int(sys.argv[1]), int(sys.argv[2]) / 1000


async def forward(reader, writer):
    loop = asyncio.get_running_loop()
    try:
        while data := await reader.read(1 << 20):
            loop.call_later(ROUND_TRIP / 2, writer.write, data)
    except OSError:
        pass
    await asyncio.sleep(ROUND_TRIP / 2)
    writer.close()


async def serve(client_reader, client_writer):
    await asyncio.sleep(ROUND_TRIP)
    server_reader, server_writer = await asyncio.open_connection("127.0.0.1", PORT)
    await asyncio.gather(
        forward(client_reader, server_writer), forward(server_reader, client_writer)
    )


async def main():
    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
