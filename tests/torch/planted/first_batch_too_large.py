"""The very first forward pass of a deep model does not fit. Its layers repeat like a leak."""

from common import IS_MENDED, batch, layers

model = layers(48)
print(model(batch(4096 if IS_MENDED else 32768)).shape)  # cause
