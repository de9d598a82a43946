"""The discovery model that needs no network: visual terms counted in Normalized Cuts."""
