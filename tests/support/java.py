"""A small R8 map, and traces of the code that it describes."""

from tests.support import made

APK = "/data/app/~~x==/com.x-y==/base.apk"
MAP = """\
# compiler: R8
com.x.Main -> a.b:
# {"id":"sourceFile","fileName":"Main.kt"}
    int count -> f
    1:3:int com.x.Util.clamp(int):40:42 -> c
    1:3:void run():17 -> c
    4:6:void run():18:20 -> c
    void open(int) -> d
    void close() -> d
    7:7:void draw():0:0 -> e
    # {'id':'com.android.tools.r8.outlineCallsite',positions:{'1':8,'2':9}}
    8:8:void draw():30:30 -> e
    9:9:int com.x.Util.clamp(int):44:44 -> e
    9:9:void draw():31 -> e
    1:1:void lambda():50:50 -> g
    1:1:void bridge():0 -> g
    # {"id":"com.android.tools.r8.synthesized"}
com.x.Util -> R8$$REMOVED$$CLASS$$0:
# {"id":"sourceFile","fileName":"Util.java"}
com.x.Outline0 -> o:
    1:2:int outline():0:1 -> a
    # {"id":"com.android.tools.r8.outline"}
"""


def java_trace(*stacks, path=APK, more=(), build_id=b""):
    """A frame is `class.method`, or that and `:line`."""
    packet = made.interned(dict(enumerate(stacks, 1)), path=path, build_id=build_id)
    for name, frame in zip(
        packet.interned_data.function_names, packet.interned_data.frames, strict=True
    ):
        name.str, _, line = name.str.partition(b":")
        frame.line_number, frame.rel_pc = int(line or 0), frame.iid
    return made.trace(packet, made.dump(dict.fromkeys(range(1, len(stacks) + 1), 1)), *more)
