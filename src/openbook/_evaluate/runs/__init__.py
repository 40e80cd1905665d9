"""Ask a golden question and follow its evidence down the trace, for `eval`, `why` and `tune`."""
