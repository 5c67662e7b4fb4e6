package android.app;

/** Stands in for Android's, with the one field that says that it has ended. */
public class Activity {
  public boolean mDestroyed;
}
