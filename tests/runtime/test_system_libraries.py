import pytest

from nmfexplorer.runtime import system_libraries


@pytest.mark.parametrize(
    ("installer", "command"),
    [
        ("apt-get", "sudo apt-get update && sudo apt-get install -y libegl1 libxcb-cursor0"),
        ("dnf", "sudo dnf install -y mesa-libEGL xcb-util-cursor"),
        (None, "with your package manager"),
    ],
)
def test_advice_gives_the_exact_command(monkeypatch, installer, command):
    monkeypatch.setattr("shutil.which", lambda name: name == installer)
    assert command in system_libraries.advice(["libEGL.so.1", "libxcb-cursor.so.0"])
