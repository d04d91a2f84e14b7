"""Goes to a lesson's steps with the requests that the page makes, and reads the screen."""

import re
from typing import NamedTuple

from tests.unit.test_workbench import Bench


class Screen(NamedTuple):
    lesson: list
    below: list  # the results of the run on show
    settings: dict
    table: dict
    title: str  # of the run on show

    @property
    def words(self):
        return words_of(self.lesson)

    def block(self, title, *, below=True):
        (found,) = (b for b in (self.below if below else self.lesson) if b.get("title") == title)
        return found

    def stat(self, label):
        (stats,) = (block for block in self.below if block["kind"] == "stats")
        return next(item for item in stats["items"] if item["label"] == label)


def words_of(blocks):
    return " ".join(block.get("text") or block.get("caption", "") for block in blocks)


def found(pattern, words):
    match = re.search(pattern, words)
    assert match, f"{pattern!r} is not in: {words}"
    return match[1]


class Student(Bench):
    def __init__(self, lesson, **inputs):
        super().__init__()
        self.lesson, self.inputs = lesson, {name: str(value) for name, value in inputs.items()}

    def place(self, step):
        return {"lesson": self.lesson, "step": step - 1, "inputs": self.inputs}

    def plan(self, step):
        for _ in range(3):
            plan = self("lesson_plan", **self.place(step))
            if "recipes" in plan:
                return plan["recipes"]
            if "open" in plan:
                self("open", **plan["open"])
            else:
                self("reread", reading=plan["reading"], settings={})
        raise AssertionError(f"The step never has its table: {plan}")

    def train(self, settings):
        return self("train", settings=settings | {"backend": "numpy"}, frames=False)["run"]

    def go(self, step):
        """Steps count from 1, as on the screen."""
        runs = [recipe["run"] or self.train(recipe["settings"]) for recipe in self.plan(step)]
        left = self("lesson_show", runs=runs, **self.place(step))
        self.project, below, title = left["project"], [], ""
        if shown := self.project["shown"]:
            results = self("results", run=shown)
            # A source has the run's number, which counts the runs before it.
            below = [block | {"source": ""} for block in results["summary"] + results["figures"]]
            title = self.workbench._state.project.kept(shown).run.title
        lesson = self("lesson_text", runs=runs, **self.place(step))
        table = {key: self.project["table"][key] for key in ("name", "rows", "asked", "notices")}
        return Screen(lesson, below, left["settings"], table, title)
