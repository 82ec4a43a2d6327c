"""A running total keeps the graph of every step."""

from common import IS_MENDED, batch, layers

model, total = layers(), 0
for _ in range(100):
    loss = model(batch(4096)).mean()  # cause
    total += loss.item() if IS_MENDED else loss
