"""The catch22 features (Lubba and others, 2019), as pycatch22 0.4.5 defines them, in 16 lanes.

A feature reads a window's `z`. Where it takes `scale`, it gives the value for `z * scale`, which is
what CIF uses. A scale of 1 gives catch22 proper.
"""
