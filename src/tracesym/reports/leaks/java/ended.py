"""The rules that tell which objects of an Android app have ended, and so should have been freed."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tracesym.base.phrases import Arguments, Phrase
from tracesym.core.ragged import Ints
from tracesym.java.uses import looks_obfuscated
from tracesym.model.heap_graph import REFERENT, Value
from tracesym.model.notices import Notice
from tracesym.reports.retainers.heap import NO_OBJECTS, Heap
from tracesym.reports.retainers.steps import is_collection

_ACTIVITY, _SERVICE, _VIEW = "android.app.Activity", "android.app.Service", "android.view.View"
_FRAGMENT, _VIEW_MODEL = "androidx.fragment.app.Fragment", "androidx.lifecycle.ViewModel"
_OLD_FRAGMENT = "android.support.v4.app.Fragment"
_SERVICES = "android.app.ActivityThread.mServices"
_BASE_CONTEXT = "android.content.ContextWrapper.mBase"
_VIEW_MODEL_PART = "androidx.lifecycle.viewmodel.internal.ViewModelImpl"
_REGISTRY, _VIEW_OWNER = "androidx.lifecycle.LifecycleRegistry", f"{_FRAGMENT}ViewLifecycleOwner"
_DECOR_VIEWS = (
    "com.android.internal.policy.DecorView",
    "com.android.internal.policy.PhoneWindow$DecorView",
    "com.android.internal.policy.impl.PhoneWindow$DecorView",
)
_KEYED = "leakcanary.KeyedWeakReference"
_RETAINED_AT, _NOT_RETAINED_YET = f"{_KEYED}.retainedUptimeMillis", -1
_LIBRARIES = "androidx.", "android.support."
_HOPS_IN_A_MAP = 4
_LONGEST_OBFUSCATED_FIELD = 2


class _Dump(NamedTuple):
    heap: Heap
    values: dict[str, dict[int, Value]]
    """The value of each field that the rules read, by the field's name and then by object."""

    def targets(self, holders: Ints, *fields: str) -> Ints:
        sources, targets = self.heap.links(*fields)
        return targets[np.isin(sources, holders)]

    def holders(self, targets: Ints, *fields: str) -> Ints:
        sources, its_targets = self.heap.links(*fields)
        return sources[np.isin(its_targets, targets)]


def _themselves(dump: _Dump, objects: Ints) -> Ints:
    return objects


def _unlisted_services(dump: _Dump, services: Ints) -> Ints:
    if not len(dump.heap.fields_named(_SERVICES)):
        return NO_OBJECTS
    nearby = dump.heap.links(_SERVICES)[1]
    for _ in range(_HOPS_IN_A_MAP):
        inside = nearby[dump.heap.class_flags(is_collection)[dump.heap.classes[nearby]]]
        nearby = np.union1d(nearby, dump.heap.graph.references.take(inside).entries)
    if len(dump.heap.fields_named(_BASE_CONTEXT)):  # A Service that never started has no context.
        services = np.intersect1d(services, dump.heap.links(_BASE_CONTEXT)[0])
    return np.setdiff1d(services, nearby)


def _window_roots(dump: _Dump, views: Ints) -> Ints:
    """A view that was given to the WindowManager, as a toast is, has a window's layout."""
    heap = dump.heap
    children, parents = heap.links(f"{_VIEW}.mParent")
    layouts = heap.instances_of("android.view.WindowManager$LayoutParams")
    roots = (
        children[~np.isin(parents, heap.instances_of(_VIEW))],
        heap.instances_of(*_DECOR_VIEWS),
        np.setdiff1d(dump.holders(layouts, f"{_VIEW}.mLayoutParams"), children),
    )
    return np.intersect1d(views, np.concatenate(roots))


def _views_of_fragments(dump: _Dump, views: Ints) -> Ints:
    """A Fragment's view is tagged with a lifecycle of its own, which `onDestroyView` ends."""
    ended = dump.heap.links("androidx.lifecycle.Lifecycle$State.DESTROYED")[1]
    registries = dump.holders(ended, f"{_REGISTRY}.mState", f"{_REGISTRY}.state")
    owners = dump.holders(registries, f"{_VIEW_OWNER}.mLifecycleRegistry")
    if not len(owners):
        return NO_OBJECTS
    maps, arrays = dump.heap.links("android.util.SparseArray.mValues")
    tags = dump.heap.graph.references.take(arrays)
    tagged = dump.holders(maps[tags.sums(np.isin(tags.entries, owners)) > 0], f"{_VIEW}.mKeyedTags")
    return np.intersect1d(views, tagged)


def _their_view_models(dump: _Dump, parts: Ints) -> Ints:
    return dump.holders(parts, f"{_VIEW_MODEL}.impl")


def _watched(dump: _Dump, references: Ints) -> Ints:
    times, referents = dump.values[_RETAINED_AT], dump.values[REFERENT]
    due = [it for it in references.tolist() if times.get(it) != _NOT_RETAINED_YET]
    ids = np.array([referents.get(it, 0) for it in due], dump.heap.graph.ids.dtype)
    return np.flatnonzero(np.isin(dump.heap.graph.ids, ids[ids != 0]))


class _Rule(NamedTuple):
    """An instance matches if its field `nonzero` is set and its field `null` is null.

    `ended` maps the matching instances to the objects that have ended.
    """

    state: str
    java_class: str
    nonzero: str = ""
    null: str = ""
    ended: Callable[[_Dump, Ints], Ints] = _themselves


_RULES = (
    _Rule("destroyed", _ACTIVITY, nonzero="mDestroyed"),
    _Rule("destroyed", _SERVICE, ended=_unlisted_services),
    # A new Fragment has no manager either, but its mCalled is still false.
    _Rule("detached", _FRAGMENT, nonzero="mCalled", null="mFragmentManager"),
    _Rule("detached", _OLD_FRAGMENT, nonzero="mCalled", null="mFragmentManager"),
    _Rule("detached", "android.app.Fragment", nonzero="mCalled", null="mFragmentManager"),
    _Rule("detached", _VIEW, nonzero="mWindowAttachCount", null="mAttachInfo", ended=_window_roots),
    _Rule("destroyed", _VIEW, null="mParent", ended=_views_of_fragments),
    _Rule("destroyed", "android.view.Window", nonzero="mDestroyed"),
    _Rule("cleared", _VIEW_MODEL, nonzero="mCleared"),
    _Rule("cleared", _VIEW_MODEL_PART, nonzero="isCleared", ended=_their_view_models),
    _Rule("watched", _KEYED, ended=_watched),
    _Rule("watched", "com.squareup.leakcanary.KeyedWeakReference", ended=_watched),
)


def can_show_ended_objects(heap: Heap) -> bool:
    return bool(heap.graph.records) and any(_applies(rule, heap) for rule in _RULES)


def ended_objects(heap: Heap) -> dict[str, Ints]:
    """Return the objects that have ended, by state. Some may be garbage already."""
    if not heap.graph.records:
        return {}
    candidates = {it: heap.instances_of(it.java_class) for it in _RULES if _applies(it, heap)}
    dump, found = _Dump(heap, _values(heap, candidates)), dict[str, Ints]()
    for (state, java_class, nonzero, null, ended), objects in candidates.items():
        if len(heap.fields_named(field := f"{java_class}.{nonzero}")):
            objects = objects[[bool(dump.values[field].get(it)) for it in objects.tolist()]]
        if null:
            objects = np.setdiff1d(objects, heap.links(f"{java_class}.{null}")[0])
        if len(objects):
            new = np.setdiff1d(ended(dump, objects), np.concatenate([NO_OBJECTS, *found.values()]))
            found[state] = np.union1d(found.get(state, NO_OBJECTS), new)
    return found


def detached_views_and_live_screens(heap: Heap, ended: dict[str, Ints]) -> tuple[Ints, Ints]:
    """A live screen may keep a detached view to show it again, as it may keep a dialog."""
    if not len(detached := ended.get("detached", NO_OBJECTS)):
        return NO_OBJECTS, NO_OBJECTS
    screens = heap.instances_of(_ACTIVITY, _FRAGMENT, _OLD_FRAGMENT, "android.app.Fragment")
    live = np.setdiff1d(screens, np.concatenate([*ended.values()]))
    return np.intersect1d(detached, heap.instances_of(_VIEW)), live


def _applies(rule: _Rule, heap: Heap) -> bool:
    """Return whether the dump has the field that a rule needs. Old versions lack `nonzero`."""
    needed = rule.null or rule.nonzero
    if needed:
        return bool(len(heap.fields_named(f"{rule.java_class}.{needed}")))
    return rule.java_class in heap.class_names


def _values(heap: Heap, candidates: dict[_Rule, Ints]) -> dict[str, dict[int, Value]]:
    assert heap.graph.records
    names = [f"{rule.java_class}.{rule.nonzero}" for rule in candidates] + [_RETAINED_AT, REFERENT]
    read = [found for rule, found in candidates.items() if rule.nonzero or rule.ended is _watched]
    objects = np.unique(np.concatenate([NO_OBJECTS, *read]))
    values: dict[str, dict[int, Value]] = {name: {} for name in names}
    for number, fields in heap.graph.records.contents(
        objects, heap.fields_named(*names)
    ).fields.items():
        for field, value in fields.items():
            values[heap.field_names[field]][number] = value
    return values


def renamed_classes(heap: Heap) -> Iterator[Notice]:
    """Warn if R8 may have renamed a class or a field that a rule needs."""
    if not heap.graph.records:
        return
    ancestors = {name for lineage in heap.lineages if _ACTIVITY in lineage for name in lineage[1:]}
    suspects = ancestors.union(name for name in heap.class_names if name.startswith(_LIBRARIES))
    is_obfuscated = any(map(looks_obfuscated, suspects))
    renamed = []

    def is_set(field: str) -> bool:
        return len(heap.references_by(field)) > 0

    for java_class, kind, must_exist in (
        (_FRAGMENT, "Fragment", True),
        (_OLD_FRAGMENT, "Fragment", False),
        (_VIEW_OWNER, "Fragment's view", is_set(f"{_FRAGMENT}.mViewLifecycleOwner")),
        (_REGISTRY, "Fragment's view", is_set(f"{_VIEW_OWNER}.mLifecycleRegistry")),
        (_VIEW_MODEL, "ViewModel", True),
        (_VIEW_MODEL_PART, "ViewModel", is_set(f"{_VIEW_MODEL}.impl")),
    ):
        if java_class not in heap.class_names:
            renamed += [kind] if is_obfuscated and must_exist else []
        elif any(len(name) <= _LONGEST_OBFUSCATED_FIELD for name in heap.own_fields(java_class)):
            renamed.append(kind)
    if renamed:
        kinds = " or ".join(dict.fromkeys(renamed))
        yield Notice(
            "classes-renamed",
            f"R8 has renamed classes or fields, so a leaked {kinds} cannot be seen.",
            Phrase("Pass the build's whole mapping.txt with ", Arguments(mappings=...), "."),
            invalidates_totals=True,
        )
