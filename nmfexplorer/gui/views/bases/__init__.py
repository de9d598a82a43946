"""The montages, and one basis in detail."""
