"""run.py, on pretended systems."""

from types import SimpleNamespace

import pytest

import run


def pretend(
    patch, python, system="linux", machine="x86_64", release="2.34", bits=64, threaded=False
):
    version = (*python, 0)
    patch.setattr(
        run, "sys", SimpleNamespace(platform=system, version_info=version, maxsize=2 ** (bits - 1))
    )
    patch.setattr("platform.mac_ver", lambda: (release, (), machine))
    patch.setattr("platform.libc_ver", lambda: ("glibc", release))
    patch.setattr("platform.machine", lambda: machine)
    build = f"{system.removesuffix('32')}-{machine}"
    patch.setattr(
        run,
        "sysconfig",
        SimpleNamespace(get_platform=lambda: build, get_config_var=lambda _: threaded),
    )


@pytest.mark.parametrize(
    "system",
    [
        ((3, 11),),
        ((3, 14),),
        ((3, 13), "linux", "x86_64", "2.28"),
        ((3, 14), "win32", "amd64"),
        ((3, 14), "darwin", "arm64", "14.5"),
        ((3, 13), "darwin", "x86_64", "13.6"),
        ((3, 11), "darwin", "x86_64", "10.16"),
    ],
)
def test_a_python_with_wheels_is_accepted(monkeypatch, system):
    pretend(monkeypatch, *system)
    assert run.refusal() is None


@pytest.mark.parametrize(
    ("system", "cause", "remedy"),
    [
        (((3, 10),), "is Python 3.10", "python3.14 run.py"),
        (((3, 15), "win32", "amd64"), "is Python 3.15", "py -3.14 run.py"),
        (((3, 14), "darwin", "x86_64", "15.1"), "is Python 3.14", "python3.13 run.py"),
        (((3, 14), "darwin", "arm64", "13.6"), "is Python 3.14", "python3.13 run.py"),
        (((3, 12), "darwin", "arm64", "12.7"), "is 12.7", "macOS 13 or later"),
        (((3, 12), "win32", "x86", "", 32), "32-bit", "64-bit"),
        (((3, 13), "win32", "arm64"), "Arm", "x64"),
        (((3, 14), "linux", "x86_64", "2.39", 64, True), "free-threaded", "python3.14 run.py"),
        (((3, 14), "linux", "x86_64", "2.31"), "with glibc 2.31", "python3.13 run.py"),
        (((3, 12), "linux", "x86_64", "2.17"), "is 2.17", "glibc 2.28 or later"),
    ],
)
def test_any_other_is_refused_with_one_that_works(monkeypatch, system, cause, remedy):
    pretend(monkeypatch, *system)
    assert cause in run.refusal() and remedy in run.refusal()


@pytest.mark.parametrize("refused", [False, True])
def test_it_installs_wheels_once_and_replaces_a_refused_pythons_environment(
    tmp_path, monkeypatch, refused
):
    for name in ("python", "pip"):
        (tmp_path / name).touch()
    ran = []

    def call(command, **_):
        ran.append(command[1:])
        return command[1] == "-c" and refused

    monkeypatch.setattr(run, "VENV", tmp_path)
    monkeypatch.setattr(run, "PYTHON", tmp_path / "python")
    monkeypatch.setattr("subprocess.call", call)
    run.install("")
    run.install("")
    assert [command[1] for command in ran[1:]] == ["venv"] * refused + ["pip"]
    assert "--prefer-binary" in ran[-1]
