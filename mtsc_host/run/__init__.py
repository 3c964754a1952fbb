"""Experiments: classifiers x problems x resamples, each a job that ends in a results file."""
