"""How firmly a reference or a GC root holds an object, which decides the paths that are shown."""

from enum import IntEnum

import numpy as np

from tracesym.model.heap_graph import REFERENT, ZOMBIE
from tracesym.model.heap_search import Costs
from tracesym.reports.retainers.heap import Heap

_TELLING_ROOTS = {
    "ROOT_STICKY_CLASS", "ROOT_JNI_GLOBAL", "ROOT_JNI_LOCAL", "ROOT_JNI_MONITOR",
    "ROOT_NATIVE_STACK", "ROOT_THREAD_BLOCK", "ROOT_THREAD_OBJECT", "ROOT_MONITOR_USED",
}  # fmt: skip
_FINALIZING = (
    ZOMBIE,
    "java.lang.Daemons$FinalizerDaemon.finalizingObject",
    "java.lang.Daemons$FinalizerWatchdogDaemon.finalizingObject",
)
_LEAKCANARYS_OWN = "leakcanary.internal.InternalLeakCanary.resumedActivity"


class Hold(IntEnum):
    """An object's path uses a later kind of hold only if no path of earlier kinds reaches it."""

    PLAIN = 0
    VAGUE_ROOT = 1
    """A local variable, or a root that the VM made, such as any object of the zygote."""
    FRAMEWORK = 2
    """One of the Android framework's known leaks."""
    SUPPRESSED = 3
    ENDED_OBJECT = 4
    """A field of an object that is itself a leak."""
    SOFT = 5
    """A soft reference, or the finalizer's hold on garbage."""


def usual_holds(heap: Heap) -> Costs:
    graph, costs = heap.graph, Costs.none(heap.graph)
    costs.references[heap.references_by(REFERENT, _LEAKCANARYS_OWN, *_FINALIZING)] = Hold.SOFT
    garbage = set(heap.links(*_FINALIZING)[1].tolist())
    holds = (_hold_of(root, number in garbage) for number, root in graph.roots.items())
    return costs._replace(roots=np.fromiter(holds, np.uint8, len(graph.roots)))


def _hold_of(root: str, is_being_finalized: bool) -> Hold:
    if is_being_finalized or root == "ROOT_FINALIZING":
        return Hold.SOFT
    return Hold.PLAIN if root in _TELLING_ROOTS else Hold.VAGUE_ROOT
