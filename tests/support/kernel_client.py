"""Runs the requests of a JSON list in a real Jupyter kernel, and prints what each gave, as JSON.

The kernel alone gets the variables of the second argument, which is JSON too.
"""

import json
import os
import sys

from jupyter_client.manager import KernelManager


def run(client, request):
    contents = []
    reply = client.execute_interactive(
        **request,
        timeout=200,
        stop_on_error=False,
        output_hook=lambda message: contents.append(message["content"]),
    )
    texts = (
        content["text"]
        if content.get("name") == "stdout"
        else content.get("ename") or content.get("data", {}).get("text/plain", "")
        for content in contents
    )
    return {"number": reply["content"]["execution_count"], "output": "".join(texts)}


requests, variables = map(json.loads, sys.argv[1:])
manager = KernelManager(transport="ipc", ip="kernel", shutdown_wait_time=60)
manager.start_kernel(env={**os.environ, **variables})
kernel = manager.client()
try:
    kernel.start_channels()
    kernel.wait_for_ready(timeout=100)
    print(json.dumps([run(kernel, request) for request in requests]))
finally:
    kernel.stop_channels()
    manager.shutdown_kernel()
