"""Ask gpumemtrace about the memory of this process. Any thread.

Start the program with `gpumemtrace run python ...`. Without that, `scope` does nothing, and reading
a figure raises `NotMeasuredError`.
"""

from ._figures import MemoryStats, Probe, Usage, memory_stats, probe
from ._library import NotMeasuredError, active
from ._pools import track_allocation, track_deallocation, track_out_of_memory, track_reserved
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
    "track_allocation",
    "track_deallocation",
    "track_out_of_memory",
    "track_reserved",
]
