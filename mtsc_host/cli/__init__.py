"""The `mtsc` command. Each subcommand is a module here or in a plugin."""
