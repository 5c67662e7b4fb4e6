"""The references by which Android itself is known to hold an app's objects.

The fields and the affected SDK versions are those that the LeakCanary project has collected.
"""

import numpy as np

from tracesym.model.heap_graph import REFERENT
from tracesym.model.heap_search import Costs
from tracesym.reports.retainers.heap import Heap
from tracesym.reports.retainers.holds import Hold

_EVER = 1000
_KEYBOARD = "android.view.inputmethod.InputMethodManager"
_FLIPPER = "com.facebook.flipper.plugins.inspector.descriptors"
_FIELDS = {
    f"{_KEYBOARD}.mCurRootView": (15, 28),
    f"{_KEYBOARD}.mCurrentInputConnection": (28, 30),
    f"{_KEYBOARD}.mImeInsetsConsumer": (30, _EVER),
    f"{_KEYBOARD}.mLastFocusView": (29, 29),
    f"{_KEYBOARD}.mLastSrvView": (23, 28),
    f"{_KEYBOARD}.mNextServedView": (15, 35),
    f"{_KEYBOARD}.mServedInputConnection": (15, 27),
    f"{_KEYBOARD}.mServedView": (15, 28),
    "android.animation.AnimationHandler.mAnimatorRequestors": (33, 33),
    "android.animation.LayoutTransition$1.val$parent": (14, 22),
    "android.app.Activity$1.this$0": (29, 29),
    "android.app.ActivityManager.mContext": (22, 23),
    "android.app.ActivityThread$ActivityClientRecord.nextIdle": (19, _EVER),
    "android.app.ActivityThread.mNewActivities": (19, _EVER),
    "android.app.ActivityTransitionState.mExitingToView": (28, 29),
    "android.app.ApplicationPackageManager$HasSystemFeatureQuery.this$0": (29, 29),
    "android.app.ExtendedStatusBarManager.mContext": (30, _EVER),
    "android.app.SemAppIconSolution.mContext": (28, 29),
    "android.app.assist.AssistStructure$ViewNodeText.mText": (24, _EVER),
    "android.companion.CompanionDeviceService$Stub.this$0": (31, 31),
    "android.content.res.ResourcesImpl.mAppContext": (30, _EVER),
    "android.gestureboost.GestureBoostManager.mContext": (24, 25),
    "android.hardware.biometrics.BiometricPrompt.mFingerprintManager": (28, 28),
    "android.hardware.input.InputManager.mLateInitContext": (33, 33),
    "android.media.AudioManager$1.this$0": (1, 22),
    "android.media.MediaScannerConnection.mContext": (1, 22),
    "android.media.projection.MediaProjection$MediaProjectionCallback.this$0": (22, 28),
    "android.media.session.MediaSessionLegacyHelper.sInstance": (21, 21),
    "android.net.ConnectivityManager$CallbackHandler.this$0": (33, 33),
    "android.net.ConnectivityManager.sInstance": (1, 23),
    "android.nfc.cardemulation.HostApduService$MsgHandler.this$0": (29, 33),
    "android.os.PerfMonitor.mLastCallback": (30, 30),
    "android.os.UserManager.mContext": (18, 25),
    "android.permission.PermissionControllerManager.mContext": (29, _EVER),
    "android.speech.tts.TextToSpeech.mContext": (24, 24),
    "android.speech.tts.TtsEngines.mContext": (24, 24),
    "android.text.TextLine.sCached": (1, 22),
    "android.view.View$$ExternalSyntheticLambda3.f$0": (26, 34),
    "android.view.ViewGroup$ViewLocationHolder.mRoot": (28, 28),
    "android.view.ViewGroup.mCurrentDragChild": (29, 30),
    "android.view.ViewGroup.mPreSortedChildren": (30, 30),
    "android.view.accessibility.AccessibilityNodeIdManager.mIdsToViews": (28, 29),
    "android.view.accessibility.AccessibilityNodeInfo.mOriginalText": (26, 27),
    "android.view.textservice.SpellCheckerSession$1.this$0": (16, 24),
    "android.widget.AccessibilityIterators$LineTextSegmentIterator.mLayout": (27, 27),
    "android.widget.ActivityChooserModel.mActivityChoserModelPolicy": (1, _EVER),
    "android.widget.Editor$Blink.this$0": (1, 23),
    "android.widget.Magnifier$InternalPopupWindow.mCallback": (28, 28),
    "android.widget.SpellChecker$1.this$0": (22, 22),
    "android.widget.TextView.mLastHoveredView": (19, 31),
    "android.widget.TextView.mTargetView": (27, 27),
    "com.android.internal.policy.BackdropFrameRenderer.mDecorView": (24, 26),
    "com.android.internal.policy.MultiWindowDecorSupport.mWindow": (26, 29),
    f"{_FLIPPER}.ApplicationDescriptor.editedDelegates": (1, _EVER),
    "com.oneplus.util.OemSceneCallBlocker.sContext": (28, 28),
    "com.samsung.android.emergencymode.SemEmergencyManager.mContext": (19, 24),
    "com.samsung.android.knox.SemPersonaManager.mContext": (24, 24),
}
"""The first and last SDK versions on which each field leaks."""
_HELD_BY_NATIVE_CODE = {
    f"{_KEYBOARD}$ControlledInputConnectionWrapper": (1, _EVER),
    "android.accounts.AccountManager$AmsTask$Response": (5, _EVER),
    "android.app.AppOpsManager$3": (31, 32),
    "android.app.UiModeManager$1": (34, 34),
    "android.app.job.JobService$1": (1, 23),
    "android.graphics.animation.RenderNodeAnimator": (31, 32),
    "android.media.PlayerBase$1": (24, 27),
    "android.service.dreams.DreamService$1": (33, _EVER),
    "android.widget.Toast$TN": (1, _EVER),
    "com.samsung.android.content.clipboard.SemClipboardManager$1": (19, 28),
    "com.samsung.android.content.clipboard.SemClipboardManager$3": (19, 28),
}
"""The classes whose objects a JNI global reference leaks, and on which SDK versions."""
_HELD_BY_A_LOCAL = {"android.os.Message": (1, 30)}
"""An idle thread keeps the last message that it handled in a local variable."""
_ANIMATOR_TARGET = "android.animation.ObjectAnimator.mTarget"


def leaking_fields(heap: Heap) -> list[str]:
    return _on_its_version(_FIELDS, heap)


def mark_known_leaks(heap: Heap, costs: Costs) -> None:
    costs.references[heap.references_by(*leaking_fields(heap))] = Hold.FRAMEWORK
    known = {("ROOT_JNI_GLOBAL", name) for name in _on_its_version(_HELD_BY_NATIVE_CODE, heap)}
    known |= {("ROOT_JAVA_FRAME", name) for name in _on_its_version(_HELD_BY_A_LOCAL, heap)}
    are_known = [(kind, heap.class_of(it)) in known for it, kind in heap.graph.roots.items()]
    costs.roots[np.array(are_known, bool)] = Hold.FRAMEWORK


def hold_animated_objects(heap: Heap) -> None:
    """Point each running animator at its target, in place of its WeakReference to the target.

    The animator uses the target at every frame, so the collector never clears that reference.
    """
    graph, references = heap.graph, heap.references_by(_ANIMATOR_TARGET)
    if not (graph.records and len(references)):
        return
    animators, weak = heap.links(_ANIMATOR_TARGET)
    fields = heap.fields_named(REFERENT, "android.animation.ValueAnimator.mRunning")
    values = graph.records.contents(np.union1d(animators, weak), fields).fields
    for reference, animator, holder in zip(references, animators, weak, strict=True):
        if any(values[animator].values()) and values[holder]:
            for target in np.flatnonzero(graph.ids == next(iter(values[holder].values()))):
                graph.references.entries[reference] = target


def _on_its_version(versions: dict[str, tuple[int, int]], heap: Heap) -> list[str]:
    """Return the names that leak on the dump's Android version, or all if that is unknown."""
    sdk = heap.static_value("android.os.Build$VERSION.SDK_INT")
    return [name for name, (first, last) in versions.items() if not sdk or first <= sdk <= last]
