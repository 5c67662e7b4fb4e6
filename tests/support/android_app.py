"""A program that imitates the leaks of an Android app on a real JVM, and dumps its own heap.

The framework's classes are stand-ins that have only the fields that the leak rules read.
"""

from tests.support.programs import program, run

STAND_INS = {
    "android.animation.ValueAnimator": "public boolean mRunning;",
    "android.animation.ObjectAnimator extends ValueAnimator": "public Object mTarget;",
    "android.app.Activity": "public boolean mDestroyed; public Object mFragments;",
    "android.app.Service": "",
    "android.app.ActivityThread": "public static ActivityThread sCurrent = new ActivityThread();"
    " public java.util.Map<Object, Service> mServices = new java.util.HashMap<>();",
    "android.os.Build": "public static class VERSION { public static int SDK_INT = 28; }",
    "android.util.SparseArray": "public Object[] mValues;",
    "android.view.View": "public Object mParent, mAttachInfo, mContext, mKeyedTags, mLayoutParams;"
    " public int mWindowAttachCount;",
    "android.view.WindowManager": "public static class LayoutParams {}",
    "android.view.Window": "public boolean mDestroyed;",
    "android.view.inputmethod.InputMethodManager": "public Object mServedView;"
    " public static InputMethodManager sInstance = new InputMethodManager();",
    "androidx.fragment.app.Fragment": "public Object mFragmentManager; public boolean mCalled;",
    "androidx.fragment.app.FragmentViewLifecycleOwner": "public Object mLifecycleRegistry;",
    "androidx.lifecycle.Lifecycle": "public enum State { DESTROYED, RESUMED }",
    "androidx.lifecycle.LifecycleRegistry": "public Lifecycle.State state;",
    "androidx.lifecycle.ViewModel": "public boolean mCleared; public Object impl;",
    "androidx.lifecycle.viewmodel.internal.ViewModelImpl": "public boolean isCleared;",
    "com.android.internal.policy.DecorView extends android.view.View": "",
    "leakcanary.KeyedWeakReference extends java.lang.ref.WeakReference<Object>": (
        "long retainedUptimeMillis; public KeyedWeakReference(Object it, long since)"
        " { super(it); retainedUptimeMillis = since; }"
    ),
}
APP = """
import android.app.*; import android.view.*; import androidx.fragment.app.*;
import androidx.lifecycle.*; import com.android.internal.policy.DecorView; import java.util.*;
public class App {
  static Object a, b, c, d, e;
  static final List<Object> list = new ArrayList<>(), other = new ArrayList<>();
  static final Map<String, Object> map = new HashMap<>();
  static class Screen extends Activity { byte[] photo; Screen(int n) { photo = new byte[n]; } }
  static class Page extends Fragment {}
  static class Sync extends Service {}
  static class Model extends ViewModel {}
  static class Session { String user; byte[] data = new byte[2000]; int visits; double share; }
  static class Shelf { List<Object> items = new ArrayList<>(); }
  static class Odd { Even next; } static class Even { Odd next; }
  static Screen ended(int size) { Screen it = new Screen(size); it.mDestroyed = true; return it; }
  static Session session(int n) {
    Session it = new Session(); it.user = "us\\u00e9r\\u4e16" + n; it.visits = -n; return it;
  }
  static void step(int n) throws Exception { %s }
  public static void main(String[] dumps) throws Exception {
    int version = android.os.Build.VERSION.SDK_INT;
    var jvm = java.lang.management.ManagementFactory.getPlatformMXBean(
        com.sun.management.HotSpotDiagnosticMXBean.class);
    for (int n = 0; n < dumps.length; n++) { step(n); jvm.dumpHeap(dumps[n], %s); }
  }
}
"""


def compile_stand_ins(folder):
    (sources := folder / "sources").mkdir()
    for heading, body in STAND_INS.items():
        name, _, parent = heading.partition(" ")
        package, _, simple = name.rpartition(".")
        source = f"package {package}; public class {simple} {parent} {{ {body} }}"
        (sources / f"{simple}.java").write_text(source)
    run(program("javac"), "-d", folder, *sources.iterdir())
    return folder


def dumps_of(step, stand_ins, folder, count=1, collects=True):
    """Run the Java statements `step` before each dump. In them, `n` counts the dumps from 0."""
    (folder / "App.java").write_text(APP % (step, str(collects).lower()))
    paths = [folder / f"{number}.hprof" for number in range(count)]
    run(program("javac"), "-cp", stand_ins, "-d", stand_ins, folder / "App.java")
    run(program("java"), "-cp", stand_ins, "App", *paths)
    return paths
