import random

from nmfexplorer.keywords.answers import NO_ANSWER, Answers
from nmfexplorer.project import answer_log
from nmfexplorer.project.answer_log import AnswerLog


def test_added_lines_give_the_present_answers_after_edits_and_undoing(monkeypatch):
    monkeypatch.setattr(answer_log, "_MOST_ALWAYS_REWRITTEN", 0)
    draw, digests = random.Random(0), [f"{number:032x}" for number in range(60)]
    log, versions, before, appended = AnswerLog(), [Answers().record(digests, ["sky"])], b"", 0
    for _ in range(200):
        answers, some = draw.choice(versions[-4:]), draw.sample(digests, 2)
        answers = answers.record(some[:1], [draw.choice("abc")], [draw.choice("abc")])
        versions.append(answers.updated({some[1]: NO_ANSWER}) if draw.random() < 0.1 else answers)
        lines = log.encode(versions[-1])
        assert dict(AnswerLog().decode(lines)) == dict(versions[-1])
        assert lines.count(b'"0000') <= 1.5 * len(digests)
        appended, before = appended + lines.startswith(before), lines
    assert 100 < appended < 200
    other = Answers().record(digests[:50], ["sea"])
    assert dict(AnswerLog().decode(log.encode(other))) == dict(other)
