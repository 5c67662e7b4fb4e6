package shop;

import java.lang.management.*;
import java.util.concurrent.CountDownLatch;

/** The main thread waits for two threads that are deadlocked. A third prints them as ART would. */
public class Deadlock {
  static final Object CART = new Object(), DISK = new Object(), CACHE = new Object();
  static final CountDownLatch HOLDING = new CountDownLatch(2);

  static void meet() {
    HOLDING.countDown();
    while (HOLDING.getCount() > 0) Thread.yield();
  }

  static void save() {
    synchronized (CART) {
      synchronized (DISK) {
        meet();
        synchronized (CACHE) {}
      }
    }
  }

  static void load() {
    synchronized (CACHE) {
      meet();
      synchronized (DISK) {}
    }
  }

  static String named(LockInfo lock) {
    return String.format("<0x%08x> (a %s)", lock.getIdentityHashCode(), lock.getClassName());
  }

  static void dump(Thread main) {
    ThreadMXBean jvm = ManagementFactory.getThreadMXBean();
    while (jvm.findMonitorDeadlockedThreads() == null || main.getState() != Thread.State.BLOCKED) {
      Thread.yield();
    }
    System.out.println("----- pid 77 at 2026-01-01 00:00:00 -----\nCmd line: com.example.shop");
    for (ThreadInfo thread : jvm.dumpAllThreads(true, false)) {
      boolean isBlocked = thread.getThreadState() == Thread.State.BLOCKED;
      System.out.printf("%n\"%s\" prio=5 tid=%d %s%n", thread.getThreadName(), thread.getThreadId(),
          isBlocked ? "Blocked" : "Waiting");
      StackTraceElement[] frames = thread.getStackTrace();
      for (int depth = 0; depth < frames.length; depth++) {
        System.out.println("  at " + frames[depth]);
        if (depth == 0 && isBlocked) {
          System.out.println("  - waiting to lock " + named(thread.getLockInfo())
              + " held by thread " + thread.getLockOwnerId());
        }
        for (MonitorInfo lock : thread.getLockedMonitors()) {
          if (lock.getLockedStackDepth() == depth) System.out.println("  - locked " + named(lock));
        }
      }
    }
    System.out.println("----- end 77 -----");
    Runtime.getRuntime().halt(0);
  }

  public static void main(String[] words) throws Exception {
    Thread main = Thread.currentThread();
    new Thread(Deadlock::save, "saver").start();
    new Thread(Deadlock::load, "loader").start();
    HOLDING.await();
    new Thread(() -> dump(main), "dumper").start();
    synchronized (CART) {}
  }
}
