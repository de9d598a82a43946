"""The parts of the `auto` method: kernel ridge, calibration and the choice of words."""
