"""The Thinc models that a config names: encoders, and the wrapper around a network."""
