package androidx.fragment.app;

/** Stands in for AndroidX's. */
public class Fragment {
  public Object mFragmentManager;
  public boolean mCalled;
}
