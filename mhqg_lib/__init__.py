"""mhqg: a Jupyter research kit for multi-hop question generation."""
