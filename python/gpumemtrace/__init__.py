"""Ask gpumemtrace about the memory of this process. Any thread.

Start the program with `gpumemtrace run python ...`. Without that, `scope` does nothing, and reading
a figure raises `NotMeasuredError`.
"""

from ._figures import MemoryStats, Probe, Usage, memory_stats, probe
from ._library import NotMeasuredError, active
from ._scope import scope

__all__ = [
    "MemoryStats",
    "NotMeasuredError",
    "Probe",
    "Usage",
    "active",
    "memory_stats",
    "probe",
    "scope",
]
