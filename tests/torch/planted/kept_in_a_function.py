"""A list of outputs that is gone before the program exits."""

from common import IS_MENDED, batch, layers


def main():
    model, history = layers(), []
    for _ in range(300):
        out = model(batch(1024))  # cause
        history.append(out.detach().cpu()[0, 0].item() if IS_MENDED else out.detach())


main()
