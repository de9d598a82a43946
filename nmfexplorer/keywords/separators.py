"""The marks that people type between keywords, on Latin, Chinese, Japanese and Arabic keyboards."""

COMMAS = ",，、､،"
SEMICOLONS = ";；؛"
