from pathlib import Path

from support.harness import program, sites_in
from support.resident import Held

PROGRAMS = Path(__file__).parent / "programs"


def binary():
    return program(PROGRAMS / "resident.c")


def hold(folder, *ways, **settings):
    return Held(folder, binary(), *ways, **settings).measure().finish()


def resident_at(account, function):
    return sum(site["resident_bytes"] for site in sites_in(account, function))
