"""From a TOML file to a checked experiment, bound to its scene and terms."""
