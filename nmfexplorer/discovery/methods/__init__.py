"""The ways of finding bases and of scoring segments against them, one to a file."""
