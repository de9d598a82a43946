"""Steering the bases by hand.

`steps` has every kind of steering, and is where to add one. `proposals` computes the columns of
new bases. Each fit then holds those fixed, by `factorisation.fixed_columns`.
"""
