"""Runs the cells of a JSON list in a real Jupyter kernel, and prints their execution counts.

The kernel alone gets the variables of the second argument, which is JSON too.
"""

import json
import os
import sys

from jupyter_client.manager import KernelManager

cells, variables = map(json.loads, sys.argv[1:])
manager = KernelManager(transport="ipc", ip="kernel")
manager.start_kernel(env={**os.environ, **variables})
client = manager.client()
try:
    client.start_channels()
    client.wait_for_ready(timeout=100)
    for cell in cells:
        reply = client.execute_interactive(**cell, timeout=100, output_hook=lambda _: None)
        assert reply["content"]["status"] == "ok", reply
        print(reply["content"]["execution_count"])
finally:
    client.stop_channels()
    manager.shutdown_kernel()
