import csv
from pathlib import Path

import pytest

import tracesym
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE, case, shared, trace_of
from tests.support.pprof import Pprof, heap_of
from tests.support.programs import program, run

MINIMAL = {
    "meta": "key,value\nversion,1.0\n",
    "sample_types": "type,unit\nsamples,count\n",
    "samples": "sample_id,value\n1,100000\n2,3\n",
    "samples_locations": "sample_id,location_id\n1,20\n1,10\n2,30\n2,10\n",
    "locations": "location_id,function_id,line\n10,1,5\n20,2,NA\n30,NA,NA\n",
    "functions": "function_id,name,system_name,filename,start_line\n1,f,f,a.R,1\n2,g,<?>,,0\n",
}
F, G = ("", (("f", "a.R", 5),)), ("", (("g", "", 0),))


def from_text(**changes):
    for name, text in (MINIMAL | changes).items():
        Path(f"{name}.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return tracesym.from_tables(".")


@pytest.mark.parametrize("format", ["csv", "parquet"])
@pytest.mark.parametrize(
    "source",
    [
        (SHOP_TRACE, "-s", SHOP_SYMBOLS),
        (trace_of("cpu"), "-s", case("cpu") / "symbols"),
        (trace_of("continuous"), "--dump", "3", "--since", "2"),
        (trace_of("buffer-overrun"),),
    ],
    ids=["heap", "cpu", "negative", "comments"],
)
def test_through_tables_gives_the_same_bytes_of_pprof(cli, source, format):
    if format == "parquet":
        pytest.importorskip("pyarrow")
    assert cli("to-tables", *source, "-o", "tables", "--format", format).code == 0
    assert cli("from-tables", "tables", "-o", "-").raw == cli("to-pprof", *source, "-o", "-").raw


@pytest.mark.parametrize("name", ["go_sample.cpu", "r_profile.pb.gz"])
def test_other_programs_profiles_survive(cli, name):
    original = shared(f"public/pprof/{name}")
    cli("to-tables", original, "-o", "tables")
    cli("from-tables", "tables", "-o", "back")
    before, after = (
        run(program("go"), "tool", "pprof", "-symbolize=none", "-raw", path).stdout
        for path in (original, "back")
    )
    assert after == before


def test_pandas_takes_the_columns_and_gives_them_back():
    pandas = pytest.importorskip("pandas")
    profile = tracesym.symbolize(tracesym.load(SHOP_TRACE), SHOP_SYMBOLS).heap()
    frames = {name: pandas.DataFrame(table) for name, table in tracesym.to_tables(profile).items()}
    joined = (
        frames["samples"]
        .merge(frames["samples_locations"])
        .merge(frames["locations"])
        .merge(frames["functions"])
    )
    assert joined.groupby("name").inuse_space.sum()["shop::Card::Settle() const"] == 7001
    frames["samples_locations"] = frames["samples_locations"].sample(frac=1, random_state=0)
    assert Pprof(tracesym.from_tables(frames)).message == Pprof(profile).message


def test_awkward_names_stay_text_and_come_back():
    names = ["=cmd()", "+[A b]", "-[A b]", "@x", "'=x", "'lambda'", "NA", ' a\r\nb, "c" ', "1e5"]
    builder = tracesym.ProfileBuilder([("=first", "count"), ("=second", "count")])
    builder.add_sample(
        [builder.add_location([(builder.add_function(n), 1)]) for n in names], [1, 2]
    )
    tracesym.write_tables(builder.build(), ".")
    for path in Path().glob("*.csv"):
        with path.open(newline="") as file:
            assert not [cell for row in csv.reader(file) for cell in row if cell[:1] in (*"=+-@",)]
    assert Pprof(tracesym.from_tables(".")).message == Pprof(builder.build()).message


@pytest.mark.parametrize(
    "samples",
    [
        MINIMAL["samples"],
        '"","sample_id","value"\n"1",1,1e+05\n"2",2,3\n',
        '"sample_id" "value"\n"1" 1 100000\n"2" 2 3\n',
        "\ufeffsep=;\r\nMy samples;\r\n\r\nSample ID;Value;\r\n1;100000;\r\n;;\r\n2;3;\r\n",
        'value,sample_id\n"100000",1\n3.0, 2',
    ],
    ids=["plain", "write.csv", "write.table", "spreadsheet", "formatted"],
)
def test_rs_minimal_tables_however_they_were_saved(samples):
    assert Pprof(from_text(samples=samples)).stacks() == {(G, F): [100_000], (("", ()), F): [3]}


@pytest.mark.parametrize(
    ("table", "old", "new", "message"),
    [
        ("meta", "1.0", "2.0", "row 2: version must be 1.0"),
        ("samples", "2,3", "1,3", "row 3: sample_id must be unique"),
        ("samples", "2,3", "2,0", "row 3: value must be from 1"),
        ("samples", "2,3", "2,1.234", "row 3: value must be a whole number"),
        ("samples", "2,3", "2,1.23457E+11", "row 3: value must be a whole number"),
        ("samples", "2,3", "2,3,4", "row 3: it has more cells"),
        ("samples", "value", "amount", "no header row has the columns"),
        ("samples_locations", "2,30", "2,31", "row 4: location_id 31 is not in locations"),
        ("locations", "10,1,5", "10,9,5", "row 2: function_id 9 is not in functions"),
        ("locations", "10,1,5", "10,1,-5", "row 2: line must be from 0"),
        ("functions", "2,g", "2,", "row 3: name must not be empty"),
        ("sample_types", "count\n", "count\ncpu,ns\n", "row 3: column must name"),
    ],
)
def test_a_broken_rule_is_named_with_its_table_and_row(table, old, new, message):
    with pytest.raises(tracesym.InputError, match=f"^{table}.csv.*{message}"):
        from_text(**{table: MINIMAL[table].replace(old, new)})


def test_another_encoding_is_refused_by_name():
    with pytest.raises(tracesym.InputError, match=r"functions\.csv: not UTF-8"):
        from_text(functions=MINIMAL["functions"].replace(",g,", ",é,").encode("cp1252"))


def test_the_form_for_r(cli):
    profile = Pprof(cli("to-pprof", SHOP_TRACE, "-s", SHOP_SYMBOLS, "--for-r", "-o", "-").raw)
    assert profile.types == [("samples", "count")]
    assert max(len(location.line) for location in profile.message.location) == 1
    assert min(sample.value[0] for sample in profile.message.sample) > 0
    assert profile.by_function() == +heap_of(SHOP_TRACE, SHOP_SYMBOLS).by_function()
    builder = tracesym.ProfileBuilder([("space", "bytes")])
    builder.add_sample([], [2**32])
    assert tracesym.for_r(builder.build()).column().tolist() == [2**31 - 1, 2**31 - 1, 2]


def test_a_pprof_file_takes_only_the_flags_that_its_labels_can_answer(cli):
    cli("to-pprof", trace_of("cpu"), "-o", "p")
    assert Pprof(cli("to-pprof", "p", "--thread", "14", "-o", "-").raw).total(0) == 114
    assert "--from does not apply" in cli("to-pprof", "p", "--from", "1s").err
    assert "pprof profile" in cli("symbolize", "p").err
    Path("p").write_bytes(Path("p").read_bytes()[:-100])
    assert "cut short" in cli("to-pprof", "p").err


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        ('sample_id,value\n1,"100,000"\n2,3', "row 2: value must be .* no separators"),
        ("sample_id,value\n1,9\nsample_id,value\n2,3", "row 3: it repeats the header"),
    ],
)
def test_what_would_need_a_guess_is_refused(samples, cause):
    with pytest.raises(tracesym.InputError, match=cause):
        from_text(samples=samples)
