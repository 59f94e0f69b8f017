"""Figures side by side."""

import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field

STRAIT = "strait"
NATIVE = "native subscription"


@dataclass
class Comparison:
    """One quantity, of which less is better, with each contender's runs."""

    title: str
    unit: str
    runs: dict[str, list[float]] = field(default_factory=dict)

    def add(self, contender: str, figure: float) -> None:
        self.runs.setdefault(contender, []).append(figure)
        progress(f"{contender}: {figure:.2f} {self.unit}")

    def as_table(self) -> str:
        ours = statistics.median(self.runs.get(STRAIT, [0]))
        lines = [self.title, f"  {'':24}{'median':>9}{'':5}{'/ strait':>9}   runs"]
        for contender, figures in self.runs.items():
            median = statistics.median(figures)
            ratio = f"{median / ours:.2f}" if ours else "-"
            each = " ".join(f"{figure:.2f}" for figure in figures)
            lines.append(f"  {contender:24}{median:9.2f} {self.unit:4}{ratio:>9}   {each}")
        return "\n".join(lines)


def progress(text: str) -> None:
    print(f"   ... {text}", file=sys.stderr, flush=True)


def seconds_for(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
