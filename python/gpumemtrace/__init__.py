"""Ask gpumemtrace about the memory of this process. Any thread.

Start the program with `gpumemtrace run python ...`. Without that, `scope` does nothing, and reading
a figure raises `NotMeasuredError`.
"""

from ._figures import MemoryStats, Probe, Usage, memory_stats, probe
from ._holders import Holder, holders
from ._library import NotMeasuredError, active
from ._notebook import load_ipython_extension
from ._pools import track_allocation, track_deallocation, track_out_of_memory, track_reserved
from ._scope import scope
from ._sites import Site, top_sites

__all__ = [
    "Holder",
    "MemoryStats",
    "NotMeasuredError",
    "Probe",
    "Site",
    "Usage",
    "active",
    "holders",
    "load_ipython_extension",
    "memory_stats",
    "probe",
    "scope",
    "top_sites",
    "track_allocation",
    "track_deallocation",
    "track_out_of_memory",
    "track_reserved",
]
