"""Datasets, file formats, the archive and resampling."""
