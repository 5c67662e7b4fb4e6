package com.example;

import android.app.Activity;
import androidx.fragment.app.Fragment;
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/** Opens and closes a screen once for each argument, and dumps its heap to the file so named. */
public class App {
  static final List<Object> kept = new ArrayList<>();

  public static void main(String[] dumps) throws Exception {
    setUp();
    HotSpotDiagnosticMXBean jvm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
    for (String dump : dumps) {
      visitDetails();
      jvm.dumpHeap(dump, true);
    }
  }

  static void setUp() {
    MainActivity softlyHeld = new MainActivity();
    softlyHeld.mDestroyed = true;
    kept.add(new SoftReference<>(softlyHeld));
    kept.add(new WeakReference<>(softlyHeld));
    kept.add(new MainActivity());
    kept.add(new Page(null, false)); // New, and not attached yet.
    kept.add(new Page(kept, true)); // Attached.
    kept.add(new Page(null, true)); // Detached, and leaked.
  }

  static void visitDetails() {
    DetailActivity screen = new DetailActivity();
    EventBus.listeners.add(screen.new Listener()); // The leak: it is never removed.
    screen.mDestroyed = true;
  }
}

class EventBus {
  static final List<Runnable> listeners = new ArrayList<>();
}

class MainActivity extends Activity {}

class DetailActivity extends Activity {
  final byte[] photo = new byte[1 << 20];

  class Listener implements Runnable {
    public void run() {
      photo[0]++;
    }
  }
}

class Page extends Fragment {
  Page(Object manager, boolean wasCalled) {
    mFragmentManager = manager;
    mCalled = wasCalled;
  }
}
