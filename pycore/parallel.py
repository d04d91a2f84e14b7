"""Resampling on several processes, or on a Dask cluster, through joblib."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pycore.errors import PycoreError, import_extra
from pycore.evaluation.resampling import Pool, run_task
from pycore.plain import Json
from pycore.recipe.selection import Selection
from pycore.release import IN_BROWSER
from pycore.work import Progress, Work, finish

# Starting workers takes about a second, so shorter work stays in this process.
WORTH_SECONDS = 3.0
ATTEMPTS = 3
_WORKER_BYTES, _COPIES_OF_TABLE = 300_000_000, 4


def _numbered(selection: Selection, number: int, task: Json) -> tuple[int, Json]:
    return number, finish(run_task(selection, task))


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means


def _affordable_jobs(selection: Selection) -> int:
    import joblib
    import psutil

    each = _WORKER_BYTES + _COPIES_OF_TABLE * sum(c.values.nbytes for c in selection.table.columns)
    return max(1, min(int(joblib.cpu_count()), int(psutil.virtual_memory().available) // each))


class ParallelPool(Pool):
    """With `jobs` None, workers start once the tasks so far show that they are worth it."""

    def __init__(self, jobs: int | None = None, dask: str | None = None) -> None:
        super().__init__()
        self._jobs, self._dask = 1 if IN_BROWSER else jobs, dask  # a browser has no processes
        if dask:
            import_extra("distributed", "dask")

    def _work(self, selection: Selection) -> Work[None]:
        jobs, began = self._jobs, time.monotonic()
        if not self._dask and jobs in (None, 1):
            for progress in super()._work(selection):
                yield progress
                spent, done = time.monotonic() - began, len(self.results)
                if (
                    jobs is None
                    and spent > 0.5
                    and spent / (done + 1) * (len(self.tasks) - done - 1) > WORTH_SECONDS
                ):
                    jobs = _affordable_jobs(selection)
                    if jobs > 1:
                        break
        if len(self.results) < len(self.tasks):
            yield from self._in_workers(selection, jobs or -1)

    def _in_workers(self, selection: Selection, jobs: int) -> Work[None]:
        """joblib blocks, so a thread gathers its results while this generator stays responsive."""
        failures: list[Exception] = []
        abandoned = threading.Event()
        arguments = (
            selection.without_unused_columns(),
            jobs,
            self.tasks,
            self.results,
            abandoned,
            failures,
        )
        thread = threading.Thread(target=self._gather, args=arguments, daemon=True)
        thread.start()
        try:
            while thread.is_alive():
                thread.join(0.02)
                yield Progress("", 0)
        finally:
            abandoned.set()
            if thread.is_alive() and not self._dask:
                from joblib.externals.loky import get_reusable_executor

                get_reusable_executor(reuse=True).shutdown(kill_workers=True)
        if len(self.results) < len(self.tasks):
            where = f"the Dask cluster at {self._dask}" if self._dask else "worker processes"
            raise PycoreError(
                f"The work could not be finished on {where}: {failures[-1]!r}. Check that "
                "pycore is installed there and has enough memory, or use one process (--jobs 1)."
            )

    def _gather(
        self,
        selection: Selection,
        jobs: int,
        tasks: list[Json],
        results: dict[int, Json],
        abandoned: threading.Event,
        failures: list[Exception],
    ) -> None:
        import joblib

        while len(failures) < ATTEMPTS and len(results) < len(tasks) and not abandoned.is_set():
            left = [number for number in range(len(tasks)) if number not in results]
            try:
                with self._backend(joblib, selection):
                    parallel = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1)
                    for number, result in parallel(
                        joblib.delayed(_numbered)(selection, n, tasks[n]) for n in left
                    ):
                        results[number] = result
                        if abandoned.is_set():
                            return
            except Exception as error:  # noqa: BLE001 - a lost worker surfaces in many forms
                failures.append(error)
                if isinstance(error, OSError) and not results:
                    return  # the workers never started, and another attempt would fare no better

    @contextmanager
    def _backend(self, joblib: Any, selection: Selection) -> Iterator[None]:
        if not self._dask:
            with joblib.parallel_config("loky", initializer=_ignore_interrupts):
                yield
            return
        client = import_extra("distributed", "dask").Client(
            self._dask, timeout=10, set_as_default=False
        )
        with client, joblib.parallel_config("dask", client=client, scatter=[selection]):
            yield
