"""Two workers each keep 50 MiB. The arguments are how they are ended, and the start method."""

import multiprocessing
import os
import signal
import sys
import time
from concurrent.futures import ProcessPoolExecutor

KEPT = []


def adopt(barrier):
    KEPT.append(barrier)


def keep(_):
    KEPT[0].wait()
    KEPT.append(bytearray(50 << 20))
    return os.getpid()


def die_of_it_later(number, _):
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)


def work(ending, pipe):
    if ending == "handled":
        signal.signal(signal.SIGTERM, die_of_it_later)
    if ending == "outlived":
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGURG})
        os.kill(os.getpid(), signal.SIGURG)
    KEPT.append(bytearray(50 << 20))
    pipe.send(None)
    if ending == "outlived":
        signal.sigwait({signal.SIGTERM})
        time.sleep(0.2)
        pipe.send(signal.sigpending())
    time.sleep(60)


def end_one(context, ending):
    ours, theirs = context.Pipe()
    worker = context.Process(target=work, args=(ending, theirs))
    worker.start()
    ours.recv()
    if ending != "sigkill":
        worker.terminate()
    if ending == "outlived":
        assert ours.recv() == {signal.SIGURG}
    if ending in ("sigkill", "outlived"):
        worker.kill()
    worker.join()
    assert worker.exitcode == (-signal.SIGTERM if ending == "handled" else -signal.SIGKILL)
    return worker.pid


def main(ending, method):
    context = multiprocessing.get_context(method)
    start = adopt, (context.Barrier(2),)
    if ending == "executor":
        with ProcessPoolExecutor(2, context, *start) as executor:
            print(*executor.map(keep, range(2)))
    elif ending in ("pool", "parent fails"):
        with context.Pool(2, *start) as pool:
            print(*pool.map(keep, range(2), 1))
    else:
        print(end_one(context, ending), end_one(context, ending))
    return ending == "parent fails"


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
