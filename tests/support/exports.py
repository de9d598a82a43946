"""Exports through a session, and ExifTool in the part of a photo manager."""

import contextlib
import itertools
import json
import shutil
import subprocess

import pytest

from nmfexplorer.export.formats import ExportRequest
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files.exports import export_now, keep_results, prepare_export, write
from nmfexplorer.session.files.saver import save_merge_bases
from nmfexplorer.session.session import Session
from tests.support.metadata import items

SUBJECT, PATHS, TAGS = "XMP-dc:Subject", "XMP-lr:HierarchicalSubject", "XMP-digiKam:TagsList"
#: The fields that each kind of program edits. It leaves the others as they are.
MANAGERS = {
    "digiKam": (SUBJECT, PATHS, TAGS),
    "Lightroom": (SUBJECT, PATHS),
    "darktable": (SUBJECT, PATHS),
    "Immich": (TAGS,),
}


def opened(path, **reading):
    return Session.open(path, Progress(), reading=reading)


def export(session, kind="xmp", out=None, progress=None, **options):
    request = ExportRequest(kind, out or session.collection.root, **options)
    return export_now(session, request, progress or Progress())


class Killed(BaseException):
    pass


def export_until_killed(session, kind, out, files_before):
    """Stop dead just after a file is written. The session must not be used again."""
    job = prepare_export(session.results, ExportRequest(kind, out), Progress())
    keep_results(session, job, lambda: save_merge_bases(session), pytest.fail)
    update, count = job.guard.update, itertools.count()

    def update_and_die(*arguments):
        update(*arguments)
        if next(count) == files_before:
            raise Killed

    job.guard.update = update_and_die
    with contextlib.suppress(Killed):
        write(job, Progress())


def tag_and_export(folder, kind, out, add=(), remove=(), encoding=None, **options):
    """Give every photo the same answer, in a new project."""
    session = opened(folder, encoding=encoding)
    session.tag(range(len(session.photos)), add, remove)
    return export(session, kind, out, **options)


def spelt(word, tag):
    return {SUBJECT: word.rpartition("|")[2], PATHS: word, TAGS: word.replace("|", "/")}[tag]


class ExifTool:
    """One process for many commands."""

    def __init__(self):
        if not shutil.which("exiftool"):
            pytest.skip("needs ExifTool, as an independent reader and writer")
        self._process = subprocess.Popen(
            ["exiftool", "-stay_open", "True", "-@", "-"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.communicate("-stay_open\nFalse\n")

    def run(self, *arguments):
        self._process.stdin.write(
            "\n".join(map(str, ["-q", *arguments, "-echo3", "{done}", "-execute\n"]))
        )
        self._process.stdin.flush()
        lines = []
        while (line := self._process.stdout.readline()) not in ("{done}\n", ""):
            lines.append(line)
        return "".join(lines)

    def read(self, *files):
        """For each file, all its tags but those of the file system."""
        return json.loads(
            self.run("-json", "-q", "-G1", "-a", "--System:all", "--File:all", *files)
        )

    def set(self, file, *assignments):
        said = self.run("-overwrite_original", "-m", *(f"-{each}" for each in assignments), file)
        assert "Error" not in said, said

    def edit(self, file, add=(), remove=(), manager="digiKam"):
        """Change keywords as a manager does: by writing out the whole of each of its fields."""
        (tags,) = self.read(file) if file.exists() else [{}]
        staying = [word for word in (*items(tags, PATHS), *add) if word not in remove]
        assignments = []
        for tag in MANAGERS[manager]:
            gone = {spelt(word, tag) for word in remove} - {spelt(word, tag) for word in staying}
            kept = [text for text in items(tags, tag) if text not in gone]
            texts = dict.fromkeys([*kept, *(spelt(word, tag) for word in add)])
            assignments += [f"{tag}={text}" for text in texts or [""]]
        self.set(file, *assignments)
        if (
            manager == "darktable"
            and file.suffix == ".xmp"
            and b"darktable" not in file.read_bytes()
        ):
            mark = b" xmlns:darktable='http://darktable.sf.net/' darktable:xmp_version='5'"
            start = b"<rdf:Description"
            file.write_bytes(file.read_bytes().replace(start, start + mark, 1))

    def keywords(self, file):
        """Its paths, having checked that the three fields agree."""
        (tags,) = self.read(file)
        words = set(items(tags, PATHS))
        assert set(items(tags, TAGS)) == {spelt(word, TAGS) for word in words}, (file, tags)
        leaves, levels = {spelt(word, SUBJECT) for word in words}, "|".join(words).split("|")
        assert leaves <= set(items(tags, SUBJECT)) <= set(levels), (file, tags)
        return words
