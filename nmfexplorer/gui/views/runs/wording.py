"""Settings in a few words."""

from collections.abc import Sequence

from nmfexplorer.project.settings import Settings

_TITLES = {
    "rank": "r",
    "sparseness": "S_w",
    "sparseness_h": "S_h",
    "neighbours": "M",
    "threshold": "T",
    "discovery": "Bases by",
    "method": "Keywords by",
}


def setting_title(name: str) -> str:
    """Of a qualified option. Those of the bases go unmarked."""
    task, _, option = name.rpartition(".")
    title = _TITLES.get(option) or Settings().parameter(name).label
    return f"{title} (keywords)" if task == "annotation" else title


def setting_text(settings: Settings, name: str) -> str:
    value = settings.value(name)
    if value is None:
        return "off" if "sparseness" in name else "default"
    return f"{value:g}" if isinstance(value, float) else str(value)


def summary(settings: Settings, names: Sequence[str]) -> str:
    return ", ".join(f"{setting_title(name)} {setting_text(settings, name)}" for name in names)
