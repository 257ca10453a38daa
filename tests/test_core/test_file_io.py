"""Writing trees of files."""

from grader.core.file_io import write_file_tree


def test_write_file_tree_accepts_longest_file_name(tmp_path):
    name = "x" * 255
    write_file_tree(tmp_path, {f"data/{name}": b"bytes", "notes.txt": "text"})
    files = {path.name: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {name: b"bytes", "notes.txt": b"text"}
