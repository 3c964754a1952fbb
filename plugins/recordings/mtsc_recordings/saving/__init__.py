"""The model file: a zip of JSON and arrays, described in docs/model-file.md."""
