"""Perfetto's own trace processor, as an oracle: its WebAssembly build, run by node.

tools/fetch_perfetto.py puts it in place. It is v52, which reads neither zstd packets nor a bundle
that holds `deobfuscation.pb`.
"""

from functools import cache
from pathlib import Path

from perfetto.common.query_result_iterator import QueryResultIterator
from perfetto.trace_processor.platform import PlatformDelegate
from perfetto.trace_processor.protos import ProtoFactory

from tests.support.data import ROOT
from tests.support.programs import execute, missing, program

ENGINE = ROOT / "build" / "perfetto"
IMPORT_ERRORS = "select name, value from stats where value > 0 and severity != 'info'"


@cache
def _protos():
    return ProtoFactory(PlatformDelegate())


def query(trace, *statements):
    """The rows of each SQL statement, on a trace given as bytes or by its path."""
    if not (ENGINE / "engine_bundle.js").exists():
        missing("Perfetto: run tools/fetch_perfetto.py")
    call, stream = _protos().TraceProcessorRpc, _protos().TraceProcessorRpcStream
    content = trace if isinstance(trace, bytes) else Path(trace).read_bytes()
    calls = [
        call(request=call.TPM_APPEND_TRACE_DATA, append_trace_data=content),
        call(request=call.TPM_FINALIZE_TRACE_DATA),
        *(call(request=call.TPM_QUERY_STREAMING, query_args={"sql_query": s}) for s in statements),
    ]
    script = Path(__file__).with_suffix(".js")
    done = execute(program("node"), script, ENGINE, input=stream(msg=calls).SerializeToString())
    assert done.returncode == 0, done.stderr[-2000:]
    tables, columns, batches = [], [], []
    for reply in stream.FromString(done.stdout).msg:
        result = reply.query_result
        error = reply.append_result.error or reply.finalize_data_result.error or result.error
        assert not error, error
        columns += result.column_names
        batches += result.batch
        if batches and batches[-1].is_last_batch:
            rows = QueryResultIterator(columns, batches)
            tables.append([tuple(getattr(row, column) for column in columns) for row in rows])
            columns, batches = [], []
    return tables
