"""Open MPI 5, whose memory patcher overwrites the mmap that the program calls."""

from applications import PROGRAMS, installed
from support.harness import CACHE, MIB, find_space, program, sites_in


def test_its_patcher_hides_no_mapping(profile):
    library = installed(CACHE / "openmpi" / "lib" / "libmpi.so")
    binary = program(PROGRAMS / "mpi_mappings.c", library, f"-Wl,-rpath,{library.parent}")
    run = profile(binary, env={"OMPI_MCA_btl": "self"})
    (root,) = (process for process in run.report["processes"] if process["root"])
    (site,) = sites_in(find_space(root, "mmap"), "map_three")
    assert "libopen-pal" in site["stack"][0]["module"], "the patcher did not take over"
    figures = [site[key] for key in ("total_bytes", "bytes_at_peak", "live_bytes")]
    assert figures == [192 * MIB, 128 * MIB, 64 * MIB]
