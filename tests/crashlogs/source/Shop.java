package shop;

/** Crashes in the way that its argument names. */
public class Shop {
  static class OutOfStock extends RuntimeException {}

  static class Ledger implements AutoCloseable {
    void reserve() {
      throw new OutOfStock();
    }

    void order() {
      try {
        reserve();
      } catch (OutOfStock cause) {
        throw new IllegalStateException("cannot\norder", cause);
      }
    }

    int split(int people) {
      return 100 / people;
    }

    @Override
    public void close() {
      order();
    }
  }

  public static void main(String[] words) {
    if (words[0].equals("wrapped")) new Ledger().order();
    try (Ledger ledger = new Ledger()) {
      ledger.split(0);
    }
  }
}
