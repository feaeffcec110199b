"""A game's header and YAML file, before anything is compiled."""
