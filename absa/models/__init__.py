"""The aspect term extractors. `base` defines their interface, and `registry` finds them by name."""
