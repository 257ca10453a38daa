import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reference import tables

COLUMN_NAMES = ("größe", "mass", "label")
EXPECTED_VALUES = [[1.5, -1200.25, 1], [0.125, 3, 0]]
STANDARD_CSV = "größe,mass,label\n1.5,-1200.25,1\n0.125,3,0\n"
GERMAN_CSV = STANDARD_CSV.replace(",", ";").replace(".", ",")


@pytest.fixture(scope="module")
def load_table(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "data.csv"

    def write_and_load(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        names, values = tables.load_csv(path, **options)
        return names, values.tolist()

    return write_and_load


@pytest.mark.parametrize(
    "content",
    [
        STANDARD_CSV,
        STANDARD_CSV.replace("\n", "\r"),
        STANDARD_CSV.replace(",", " , "),
        STANDARD_CSV.replace(",", "\t").encode("utf-16"),
        GERMAN_CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        GERMAN_CSV.encode("cp1252"),
        GERMAN_CSV.replace("-1200", "−1.200"),
        GERMAN_CSV.replace("1200", "1\N{NO-BREAK SPACE}200"),
        STANDARD_CSV.replace("-1200.25", '"-1,200.25"'),
        STANDARD_CSV.replace(",1\n", ",TRUE\n").replace(",0\n", ",FALSE\n"),
        "sep=;\n" + GERMAN_CSV,
        "Plants, May, 2024\n\n" + GERMAN_CSV,
        "Plants,,\nYear,2024,\n,,\n" + STANDARD_CSV.replace("\n", "\n,,\n"),
        "".join(f",{line},,\n" for line in STANDARD_CSV.splitlines()),
    ],
)
def test_load_csv_accepts_common_dialects_and_encodings(load_table, content):
    assert load_table(content) == (COLUMN_NAMES, EXPECTED_VALUES)


@given(
    st.lists(st.tuples(st.floats(allow_nan=False, allow_infinity=False), st.integers(0, 1)), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
    st.lists(st.sampled_from([["A title"], []]), max_size=2),
    st.sampled_from([(), ("x", "y")]),
)
def test_load_csv_round_trips_floats_exactly(load_table, rows, delimiter, decimal_separator, title_rows, names):
    buffer = io.StringIO()
    cells = [[f"{x:.17e}".replace(".", decimal_separator), y] for x, y in rows]
    csv.writer(buffer, delimiter=delimiter).writerows([*title_rows, names, *cells])
    assert load_table(buffer.getvalue()) == (names, [list(row) for row in rows])


@given(st.text('01,.;"\n\t-ea ', max_size=30) | st.binary(max_size=30), st.booleans())
def test_arbitrary_content_loads_or_raises_value_error(load_table, content, header):
    try:
        names, values = load_table(content, header=header)
    except ValueError as error:
        assert "data.csv: " in str(error)
    else:
        assert len(values[0]) >= 2
        assert len(names) in (0, len(values[0]))


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("", "no row has two"),
        ("a,b\n", "no row has two"),
        ("1 2\n3 4\n", "commas, semicolons or tabs"),
        ("a,b\n1,x\n", "'x' on line 2, column 2"),
        ("a,b\n1,1e999\n", "'1e999' on line 2"),
        ("a,b\nNA,NA\n1,2\n", "'NA' on line 2"),
        ("1,oops\n3,4\n", "'oops' on line 1"),
        ("1,,0\n1,2,0\n3,4,1\n", "line 1.*column 2 empty"),
        ("7\n1,2\n3,4\n", "line 1.*column 2 empty"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3.*column 3 filled"),
        ("a,b\n1,5,0\n2,5,1\n", "line 1.*column 3 empty"),
        (",a,b\n0,5,0\n1,5,1\n", "line 1.*column 1 empty"),
        ("a,b\n1,2\nTotal,2\n", "'Total' on line 3"),
        ("a,b\n1,2\nSource: a survey\n", "line 3.*notes"),
        ("a;b\n1,5;2.5\n", "one kind of decimal mark"),
        ("a;b\n1.234;1\n", "'1.234' on line 2.*--decimal"),
        ('a,b\n"1,234",1\n', "--decimal"),
        ("2023,2024,label\n1,2,0\n", "--header"),
        ("0,1,2\n5,6,1\n", "column numbers"),
        (b"PK\3\4", "save the table as CSV"),
        pytest.param('a,b\n"' + "1,2\n" * 50_000, "unclosed quote", id="quote"),
    ],
)
def test_load_csv_reports_cause_for_invalid_or_ambiguous_file(load_table, content, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        load_table(content)


def test_decimal_and_header_options_resolve_ambiguity(load_table):
    assert load_table("1.234;1\n", decimal=",")[1] == [[1234, 1]]
    assert load_table("1.234;1\n", decimal=".")[1] == [[1.234, 1]]
    assert load_table("Title\n2023,2024\n1,2\n", header=True) == (("2023", "2024"), [[1, 2]])


def test_load_csv_rejects_file_over_size_limit(load_table):
    with pytest.raises(ValueError, match="limit of 20 MB"):
        load_table(bytes(tables.MAX_BYTES + 1))
