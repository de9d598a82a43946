"""Stages and requests: functions of frozen inputs, remembered and compared by those inputs."""

import functools
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable
from typing import Any, Generic, Protocol, TypeVar, TypeVarTuple, cast

from nmfexplorer.runtime.errors import Cancelled
from nmfexplorer.runtime.progress import Progress

Result = TypeVar("Result")
Inputs = TypeVarTuple("Inputs")
Function = TypeVar("Function", bound=Callable[..., object])

_SECONDS_BETWEEN_CHECKS = 0.05


class Memo:
    """The last few results of each stage.

    Any thread may ask. Threads that want the same result wait for one to compute it.
    """

    def __init__(self) -> None:
        self._results: defaultdict[Hashable, OrderedDict[Hashable, Any]] = defaultdict(OrderedDict)
        self._under_way: set[tuple[Hashable, Hashable]] = set()
        self._changed = threading.Condition()

    def get(
        self,
        stage: Hashable,
        inputs: Hashable,
        compute: Callable[[], Result],
        progress: Progress,
        keep: int,
    ) -> Result:
        with self._changed:
            results = self._results[stage]
            while (stage, inputs) in self._under_way:
                if progress.cancelled:  # not `check`, which may pause while this holds the lock
                    raise Cancelled
                with progress.waiting():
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

    def has(self, stage: Hashable, inputs: Hashable) -> bool:
        with self._changed:
            return inputs in self._results[stage]

    def clear(self) -> None:
        with self._changed:
            self._results.clear()


class _Owner(Protocol):
    memo: Memo


def stage(keep: int = 2) -> Callable[[Function], Function]:
    """Remember the last `keep` results of `function(workspace, *inputs, progress)`."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def remembered(owner: _Owner, *arguments: Any) -> object:
            *inputs, progress = arguments
            compute = functools.partial(function, owner, *arguments)
            return owner.memo.get(remembered, tuple(inputs), compute, progress, keep)

        return cast(Function, remembered)

    return decorate


class Request(Generic[Result]):
    """A function with its inputs. Call it, on any thread, with a `Progress`.

    Equal requests have the same result, so the window need not run one twice.
    """

    def __init__(self, function: Callable[[*Inputs, Progress], Result], *inputs: *Inputs) -> None:
        self._function: Callable[..., Result] = function
        self._inputs = inputs

    def __call__(self, progress: Progress) -> Result:
        return self._function(*self._inputs, progress)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Request) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self._function)

    def quiet(self) -> "Request[Result]":
        """Return the same request without reports of its progress."""
        return Request(_quietly, self)

    def in_background(self) -> "Request[Result]":
        """Return the same request, made to pause for whatever the user asks meanwhile."""
        return Request(_in_background, self)


def _quietly(request: Request[Result], progress: Progress) -> Result:
    return request(progress.quiet())


def _in_background(request: Request[Result], progress: Progress) -> Result:
    with progress.in_background():
        return request(progress)
