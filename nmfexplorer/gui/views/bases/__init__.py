"""The Bases view: the montages, and one basis in detail."""
