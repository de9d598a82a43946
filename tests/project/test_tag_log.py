import random

from nmfexplorer.keywords.tag_map import TagMap
from nmfexplorer.keywords.tags import Tags
from nmfexplorer.project import tag_log
from nmfexplorer.project.tag_log import TagLog


def test_added_lines_give_the_present_tags_after_edits_and_undoing(monkeypatch):
    monkeypatch.setattr(tag_log, "_MOST_ALWAYS_REWRITTEN", 0)
    draw, files = random.Random(0), [(f"{number:032x}", "a.jpg") for number in range(60)]
    versions = [TagMap(dict.fromkeys(files, Tags().answered(["sky"])))]
    log, before, appended = TagLog(), b"", 0
    for order in range(200):
        tags, (first, second) = draw.choice(versions[-4:]), draw.sample(files, 2)
        edited = tags.get(first, Tags()).answered([draw.choice("abc")], [draw.choice("abc")])
        tags = tags.updated({first: edited.renaming(order, {draw.choice("abc"): ("d", "e")})})
        versions.append(tags.updated({second: None}) if draw.random() < 0.05 else tags)
        lines = log.encode(versions[-1])
        assert dict(TagLog().decode(lines)) == dict(versions[-1])
        assert lines.count(b'"0000') <= 1.5 * len(files)
        appended, before = appended + lines.startswith(before), lines
    assert 100 < appended < 200
    other = TagMap(dict.fromkeys(files[:50], Tags().answered(["sea"])))
    assert dict(TagLog().decode(log.encode(other))) == dict(other)
