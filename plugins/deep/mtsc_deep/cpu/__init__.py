"""The costly layers as compiled kernels, with their gradients. `layers.py` has their plain forms.

Activations are float32 (cases, time, channels), with a multiple of `CHANNEL_STEP` channels.
"""

CHANNEL_STEP = 32
