"""One of the callbacks records every output."""

from common import IS_MENDED, batch, layers


class Recorder:
    def __init__(self):
        self.outputs = []

    def __call__(self, out):
        self.outputs.append(out[0, 0].item() if IS_MENDED else out.detach())


def report(result):
    for callback in callbacks:
        callback(result)


model, callbacks = layers(), [len, Recorder()]
for _ in range(200):
    report(model(batch(1024)))  # cause
