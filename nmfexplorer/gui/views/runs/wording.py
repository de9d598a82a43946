"""Settings in a few words."""

from collections.abc import Sequence

from nmfexplorer.project.settings import Settings

_TITLES = {
    "rank": "r",
    "sparseness": "S_w",
    "sparseness_h": "S_h",
    "neighbours": "M",
    "tau": "τ",
    "cost": "C",
    "threshold": "T",
    "discovery": "Bases by",
    "method": "Keywords by",
    "min_count": "Least count",
}


def setting_title(name: str) -> str:
    return _TITLES.get(name, name.capitalize())


def setting_text(settings: Settings, name: str) -> str:
    value = getattr(settings, name)
    if value is None:
        return "off" if name.startswith("sparseness") else "default"
    return f"{value:g}" if isinstance(value, float) else str(value)


def summary(settings: Settings, names: Sequence[str]) -> str:
    return ", ".join(f"{setting_title(name)} {setting_text(settings, name)}" for name in names)
