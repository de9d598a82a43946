import pooch
import pytest

from nmfexplorer.collection import datasets
from nmfexplorer.runtime.errors import Cancelled, InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.samples import downloads
from tests.support import cli
from tests.support.archive_server import serving, tar
from tests.support.collections import read


def test_washington_downloads_once_and_opens_with_its_aliases(data, monkeypatch):
    files = {file.name: file.read_bytes() for file in (data / "washington-archives").iterdir()}
    statuses = []
    with serving(monkeypatch, "washington", files) as requested:
        folder = downloads.download_dataset("washington", Progress(statuses.append))
        assert downloads.download_dataset("washington", Progress()) == downloads.downloaded(
            "washington"
        )
    assert requested == ["italy.tar", "japan.tar"]
    assert sum(status.done == status.total for status in statuses) >= 2
    collection = read(folder)
    assert collection.dataset == "washington"
    assert collection.photos[0].keywords == ("rock", "sky", "bush")


def test_the_repositorys_top_folder_is_dropped_and_links_are_not_made(monkeypatch, tmp_path):
    members = {"top/link": str(tmp_path), "top/link/a.txt": b"a", "top/images/b.txt": b"b"}
    with serving(monkeypatch, "labelmefacade", {"HEAD.tar.gz": tar(members, "w:gz")}):
        folder = downloads.download_dataset("labelmefacade", Progress())
    assert (folder / "images/b.txt").read_bytes() == b"b"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"italy.tar": tar({"italy/a": b""})}, "checksum"),
        ({"iran.tar": None}, "404"),
        ({"iran.tar": b"<html>Moved</html>"}, "not an archive"),
        ({"iran.tar": tar({"iran/a": bytes(5000)})[:3000]}, "damaged"),
        ({"geneva.tar": tar({"geneva/a": b""})}, "connection was cut"),
        ({"iran.tar": tar({"../../escaped": b""})}, "leads out"),
    ],
)
def test_a_failed_download_leaves_nothing_and_offers_a_way_on(monkeypatch, home, files, cause):
    with (
        serving(monkeypatch, "washington", files, cut_short=["geneva.tar"]),
        pytest.raises(InputError, match=f"{cause}.*copy you already have"),
    ):
        downloads.download_dataset("washington", Progress())
    assert downloads.downloaded("washington") is None
    assert not [*home.rglob("*.tar"), *home.rglob("*escaped")]


def test_an_absolute_path_in_an_archive_stays_within_the_data_set(monkeypatch, tmp_path):
    with serving(
        monkeypatch,
        "washington",
        {"iran.tar": tar({f"/{tmp_path.relative_to(tmp_path.anchor).as_posix()}/a": b"a"})},
    ):
        folder = downloads.download_dataset("washington", Progress())
    assert [file.read_bytes() for file in folder.rglob("a")] == [b"a"]
    assert not list(tmp_path.iterdir())


def test_a_cancelled_download_keeps_its_finished_archives(monkeypatch):
    files = {f"{name}.tar": tar({f"{name}/a": b""}) for name in ("geneva", "iran")}
    progress = Progress(lambda status: "iran" in status.label and progress.cancel())
    with serving(monkeypatch, "washington", files) as requested:
        with pytest.raises(Cancelled):
            downloads.download_dataset("washington", progress)
        assert downloads.downloaded("washington") is None
        folder = downloads.download_dataset("washington", Progress())
    assert requested.count("geneva.tar") == 1
    assert sorted(path.name for path in folder.iterdir()) == ["geneva", "iran"]


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match="labelmefacade, washington"):
        datasets.dataset_named("corel5k")


def test_the_command_line_shows_the_terms_and_takes_a_mirror(monkeypatch):
    with serving(monkeypatch, "washington", {"iran.tar": tar({"iran/a": b""})}) as requested:
        assert cli.run_json("datasets", "list")["datasets"][0]["path"] is None
        mirror = f"{datasets.dataset_named('washington').address}/mirror"
        assert cli.run("datasets", "get", "washington", "--mirror", mirror).status == 2
        outcome = cli.run("datasets", "get", "washington")
        assert cli.run_json("datasets", "list")["datasets"][0]["path"] == outcome.out.strip()
    assert requested == ["mirror/iran.tar", "iran.tar"]
    assert "public domain" in outcome.err


@pytest.mark.parametrize("mode", ["w", "w:gz"], ids=["as downloaded", "unpacked"])
def test_an_archive_past_the_size_cap_is_refused(monkeypatch, home, mode):
    monkeypatch.setattr(downloads, "_MAX_BYTES", 50_000)
    with (
        serving(monkeypatch, "washington", {"iran.tar": tar({"iran/a": bytes(60_000)}, mode)}),
        pytest.raises(InputError, match="far larger"),
    ):
        downloads.download_dataset("washington", Progress())
    assert not [file for file in home.rglob("*") if file.is_file() and file.stat().st_size]


def test_cancelling_stops_in_the_middle_of_an_archive(monkeypatch, home):
    progress = Progress(lambda status: status.total and progress.cancel())
    with (
        serving(monkeypatch, "washington", {"iran.tar": tar({"iran/a": bytes(40_000)})}),
        pytest.raises(Cancelled),
    ):
        downloads.download_dataset("washington", progress)
    assert not [file for file in home.rglob("*") if file.is_file() and file.stat().st_size]


def test_a_mirror_on_disk_is_read_and_pooch_stays_silent(tmp_path, monkeypatch):
    records = []
    monkeypatch.setattr(pooch.get_logger(), "callHandlers", records.append)
    (tmp_path / "HEAD.tar.gz").write_bytes(tar({"top/a.txt": b"a"}, "w:gz"))
    folder = downloads.download_dataset("labelmefacade", Progress(), tmp_path.as_uri())
    assert (folder / "a.txt").read_bytes() == b"a"
    pooch.get_logger().info("another caller")
    assert [record.msg for record in records] == ["another caller"]
