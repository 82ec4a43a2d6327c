"""Runs cells in a real Jupyter kernel."""

import json
import sys
from pathlib import Path

from support.harness import succeed


def private(folder):
    return {name: folder for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR")}


def run_cells(folder, cells, variables):
    """A cell is its code, or a whole request. Each gives its number, and its output or error."""
    requests = [{"code": cell} if isinstance(cell, str) else cell for cell in cells]
    variables = {name: str(value) for name, value in variables.items() if value is not None}
    client = Path(__file__).with_name("kernel_client.py")
    command = sys.executable, client, json.dumps(requests), json.dumps(variables)
    return json.loads(succeed(*command, cwd=folder, env=private(folder), timeout=400).stdout)
