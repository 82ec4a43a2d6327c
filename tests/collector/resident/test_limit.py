"""The cgroup's limit, and kills for memory: in a real cgroup, and with each version's files."""

import pytest
from resident_program import binary
from support.captures import SECOND, Capture
from support.harness import (
    COMMAND,
    GIB,
    MIB,
    execute,
    gpumemtrace,
    preloaded,
    read_report,
    text_report,
)
from support.resident import limited_cgroup, near

LIMIT = 200 * MIB
FILES = {
    1: {
        "memory/memory.limit_in_bytes": f"{GIB}\n",
        "memory/memory.usage_in_bytes": f"{700 * MIB}\n",
        "memory/memory.stat": f"shmem 1\ntotal_shmem {64 * MIB}\n"
        f"total_inactive_file {200 * MIB}\ntotal_active_file {100 * MIB}\n",
        "memory/memory.oom_control": "oom_kill_disable 0\nunder_oom 0\noom_kill 4\n",
    },
    2: {
        "memory.max": f"{GIB}\n",
        "memory.current": f"{700 * MIB}\n",
        "memory.stat": f"shmem_thp 1\nshmem {64 * MIB}\n"
        f"inactive_file {200 * MIB}\nactive_file {100 * MIB}\n",
        "memory.events": "max 9\noom 5\noom_kill 4\noom_group_kill 0\n",
    },
}
OWN_CGROUP = {1: "5:cpu,memory:/job/step\n0::/\n", 2: "0::/job/step\n"}


def causes(directory):
    return [
        finding for finding in read_report(directory)["findings"] if finding["kind"] == "host_oom"
    ]


def under_run(folder, *command):
    return COMMAND, "run", "-o", folder / "run", *command


@pytest.mark.parametrize("way", ["grow_for_ever", "in_a_child_grow_for_ever"])
def test_a_real_kill_names_who_held_the_memory(tmp_path, way):
    with limited_cgroup(LIMIT) as inside:
        result = execute(*under_run(tmp_path, *inside, binary(), "untouched", way))
    report = read_report(tmp_path / "run")
    first = report["findings"][0]
    assert (first["kind"], first["stack"][0]["function"]) == ("host_oom", "grow_for_ever")
    (victim,) = (each for each in report["processes"] if each["resident"]["killed_for_memory"])
    assert (victim["pid"], victim["root"]) == (first["pid"], way == "grow_for_ever")
    assert report["hosts"][0]["limit_bytes"] == LIMIT
    assert first["bytes"] == pytest.approx(LIMIT, rel=0.25)
    assert "Out of host memory" in result.stderr.split("\n\n")[1]
    assert gpumemtrace("check", tmp_path / "run", "--fail-on", "host_oom").returncode == 1


def test_a_real_kill_with_nobody_left_to_see_it(tmp_path):
    with limited_cgroup(LIMIT) as inside:
        execute(*inside, binary(), "grow_for_ever", env=preloaded(tmp_path / "run"))
        assert len(causes(tmp_path / "run")) == 1
    assert causes(tmp_path / "run") == []
    assert "probably killed it for memory" in text_report(tmp_path / "run")


@pytest.mark.parametrize("is_supervised", [True, False])
def test_an_ordinary_kill_at_the_limit_is_not_for_memory(tmp_path, is_supervised):
    with limited_cgroup(138 * MIB) as inside:
        execute(*inside, binary(), "grow_for_ever")
        command = *inside, binary(), "large_block", "rest", "kill_self"
        if is_supervised:
            execute(*under_run(tmp_path, *command))
        else:
            execute(*command, env=preloaded(tmp_path / "run"))
        assert causes(tmp_path / "run") == []
        text = text_report(tmp_path / "run")
    assert "was killed" in text
    assert "for memory" not in text


def test_an_ordinary_kill_just_before_does_not_take_the_blame(tmp_path):
    with limited_cgroup(LIMIT) as inside:
        execute(
            *under_run(tmp_path, *inside, binary(), "idle_child_killed", "in_a_child_grow_for_ever")
        )
    (cause,) = causes(tmp_path / "run")
    assert cause["stack"][0]["function"] == "grow_for_ever"


def test_a_kill_for_shared_memory_that_nobody_maps(tmp_path):
    with limited_cgroup(LIMIT) as inside:
        execute(*under_run(tmp_path, *inside, binary(), "unmapped_file"))
    (cause,) = causes(tmp_path / "run")
    assert "shared memory that the job does not map" in cause["text"]


def with_files(folder, version, files, script):
    """Runs a shell script as the root of a run, in a container that has only these cgroup files."""
    for name, text in files.items():
        (folder / "cgroup" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "cgroup" / name).write_text(text)
    (folder / "own").write_text(OWN_CGROUP[version])
    root = f"mount --bind own /proc/$$/cgroup && exec sh -c '{script}'"
    outside = 'mount --bind cgroup /sys/fs/cgroup && exec "$@"'
    command = under_run(folder, "sh", "-c", root)
    return execute(
        "unshare", "--map-root-user", "--mount", "sh", "-c", outside, "sh", *command, cwd=folder
    )


@pytest.mark.parametrize("version", FILES)
def test_the_files_of_each_version(tmp_path, version):
    """The limit is the mount's own, and the folder that the process is in has none."""
    top = "memory/" if version == 1 else ""
    unlimited = f"{2**63 - 4096}\n" if version == 1 else "max\n"
    inner = {
        name.replace("memory.", "job/step/memory."): text for name, text in FILES[version].items()
    }
    inner[f"{top}job/step/memory.{'limit_in_bytes' if version == 1 else 'max'}"] = unlimited
    inner[f"{top}job/step/memory.{'usage_in_bytes' if version == 1 else 'current'}"] = "4096\n"
    result = with_files(
        tmp_path, version, FILES[version] | inner, f"exec {binary()} large_block rest"
    )
    (host,) = read_report(tmp_path / "run")["hosts"]
    assert (host["limit_bytes"], host["charge_bytes"]) == (GIB, 700 * MIB)
    assert host["peak_bytes"] == near(130 * MIB)
    assert "of a 1.0 GiB limit" in result.stderr
    assert "charged 700.0 MiB (300.0 MiB cached files, 64.0 MiB shared memory)" in result.stderr


@pytest.mark.parametrize("version", FILES)
@pytest.mark.parametrize("count", [4, 5])
def test_only_the_kernels_count_makes_a_kill_one_for_memory(tmp_path, version, count):
    counter = "/sys/fs/cgroup/" + [*FILES[version]][-1]
    script = f"(sleep 0.5; echo oom_kill {count} > {counter}; kill -9 $$) & wait"
    with_files(tmp_path, version, FILES[version], script)
    assert len(causes(tmp_path / "run")) == count - 4


def test_without_a_cgroup_its_figures_are_unknown(tmp_path):
    with_files(tmp_path, 2, {"empty": ""}, f"exec {binary()} large_block rest")
    (host,) = read_report(tmp_path / "run")["hosts"]
    assert (host["limit_bytes"], host["charge_bytes"]) == (None, None)


def test_one_counted_kill_has_one_victim(tmp_path):
    """A launcher sees the largest rank die, and kills the other."""
    for pid, size in {100: MIB, 101: 2 * GIB, 102: 9 * GIB}.items():
        capture = Capture(pid)
        capture.resident(SECOND, {"live heap": size})
        capture.add(
            "host_limit",
            limit_bytes=None,
            machine_bytes=12 * GIB,
            kills=pid == 100,
            kills_path="/proc/vmstat",
        )
        if pid == 100:
            capture.add("oom_kill", time_ns=5 * SECOND, kills_before=0, kills=1)
        capture.write(tmp_path, **({} if pid == 100 else {"end": 4 * SECOND, "signal": 9}))
    (cause,) = causes(tmp_path)
    assert (cause["pid"], cause["bytes"]) == (102, 11 * GIB + MIB)
    assert "on a machine with 12.0 GiB" in cause["text"]
