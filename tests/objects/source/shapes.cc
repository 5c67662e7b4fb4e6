// Needs no headers and no libraries, so it builds for any target.
#define KEEP __attribute__((noinline))
#define ALWAYS inline __attribute__((always_inline))

extern "C" int sink(int);

namespace shapes {
ALWAYS int clamp(int value) { return value < 0 ? sink(-value) : sink(value); }

template <int kSides>
struct Polygon {
  int side;
  ALWAYS int edge(int index) const { return clamp(side * index) + clamp(index); }
  KEEP int perimeter() const {
    int total = 0;
    for (int index = 0; index < kSides * side; index++) total += edge(index);
    return total;
  }
};

template <typename Callback>
KEEP int twice(Callback callback) { return callback(1) + callback(sink(2)); }

static KEEP __attribute__((cold)) int complain(int code) { return sink(code * 99); }

KEEP int measure(int side) {
  struct Local {
    static KEEP int scale(int value) { return clamp(value * 3); }
  };
  if (sink(side) == 42) return complain(side) + clamp(side);
  auto grow = [side](int by) KEEP { return clamp(side + by); };
  return Polygon<3>{side}.perimeter() + Polygon<5>{side}.perimeter() + twice(grow) + Local::scale(side);
}
}  // namespace shapes

extern "C" __attribute__((visibility("default"))) int entry(int side) { return shapes::measure(side); }

// The linker discards this, and leaves its debug information at address 0.
#define TEN(x) x x x x x x x x x x
int never_called(int value) { TEN(TEN(TEN(value = sink(value) + 1;))) return value; }
