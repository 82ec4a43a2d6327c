"""Sums thousands of small losses, whose graph is too deep to follow and keeps the inputs too."""

from common import IS_MENDED, batch, layers

model, total = layers(2, 256), 0
for _ in range(9000):
    loss = model(batch(256, 256)).mean()  # cause
    total += loss.detach() if IS_MENDED else loss
