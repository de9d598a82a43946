"""The built-in discovery methods. Each declares a `DiscoveryMethod`, and is found by that."""
