"""What a sweep's TOML file may say, and the built-in sweeps."""
