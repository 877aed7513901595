"""A stand-in for CUDA graphs. A replay makes the captured calls again, so each is watched and timed."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.utils._python_dispatch import _get_current_dispatch_mode_stack

from . import streams
from .tensors import tensors_in, unwatched


class Graph:
    capturing: "Graph | None" = None
    watch: Any = None  # The mode that sees the operators. A model may capture before its first call.

    def __init__(self, *_: object, **__: object) -> None:
        self.steps: list[tuple[Callable[[], Any], list[torch.Tensor]]] = []

    def capture_begin(self, *_: object, **__: object) -> None:
        Graph.capturing = self
        self.modes = contextlib.ExitStack()
        if Graph.watch not in _get_current_dispatch_mode_stack():
            self.modes.enter_context(Graph.watch)

    def capture_end(self) -> None:
        Graph.capturing = None
        self.modes.close()

    def replay(self) -> None:
        for step, captured in self.steps:
            results = tensors_in(step())
            with unwatched():
                for old, new in zip(captured, results, strict=True):
                    if old is not new:
                        old.data = new

    def reset(self) -> None:
        self.steps = []

    def pool(self) -> None:
        pass


def record(step: Callable[[], Any]) -> Any:
    """Runs the step, and keeps it if a graph is being captured."""
    graph, Graph.capturing = Graph.capturing, None
    try:
        result = step()
    finally:
        Graph.capturing = graph
    if graph:
        graph.steps.append((step, tensors_in(result)))
    return result


@contextlib.contextmanager
def capture(graph: Graph, *_: object, **__: object) -> Iterator[None]:
    streams.synchronize()
    graph.capture_begin()
    try:
        yield
    finally:
        graph.capture_end()


def stand_in(watch: Any) -> None:
    Graph.watch = watch
    torch.cuda.CUDAGraph, torch.cuda.graph = Graph, capture
    torch.cuda.graph_pool_handle = lambda: None
    torch.cuda.is_current_stream_capturing = lambda: Graph.capturing is not None
