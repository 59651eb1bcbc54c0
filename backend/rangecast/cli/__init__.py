"""The `rangecast` command. Each command imports what it needs, so that it starts quickly."""
