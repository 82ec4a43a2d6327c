"""The errors are kept for a summary, and their frames with them."""

from common import IS_MENDED, batch, layers


def check(out):
    raise ValueError(f"a bad batch of {len(out)}")


model, errors = layers(), []
for _ in range(100):
    try:
        check(model(batch(4096)).detach())  # cause
    except ValueError as error:
        errors.append(str(error) if IS_MENDED else error)
