"""The last few results of each stage, under the inputs that made them."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from nmfexplorer.runtime.progress import Progress

Result = TypeVar("Result")

_SECONDS_BETWEEN_CHECKS = 0.05


class Memo:
    """Any thread may ask. Threads that want the same result wait for one to compute it."""

    def __init__(self) -> None:
        self._results: defaultdict[str, OrderedDict[Hashable, Any]] = defaultdict(OrderedDict)
        self._under_way: set[tuple[str, Hashable]] = set()
        self._changed = threading.Condition()

    def get(
        self,
        stage: str,
        inputs: Hashable,
        compute: Callable[[], Result],
        progress: Progress,
        keep: int = 2,
    ) -> Result:
        with self._changed:
            results = self._results[stage]
            while (stage, inputs) in self._under_way:
                progress.check()
                self._changed.wait(_SECONDS_BETWEEN_CHECKS)
            if inputs in results:
                results.move_to_end(inputs)
                return results[inputs]
            self._under_way.add((stage, inputs))
        try:
            result = compute()
            with self._changed:
                results[inputs] = result
                while len(results) > keep:
                    results.popitem(last=False)
            return result
        finally:
            with self._changed:
                self._under_way.remove((stage, inputs))
                self._changed.notify_all()

    def has(self, stage: str, inputs: Hashable) -> bool:
        with self._changed:
            return inputs in self._results[stage]
