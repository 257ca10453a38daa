"""Error messages for configuration files that cannot be parsed."""

import pytest

from grader.core.errors import GraderError
from grader.course.config import ExerciseConfig, read_config


def read_error_message(path):
    with pytest.raises(GraderError) as exception_info:
        read_config(path, ExerciseConfig)
    return str(exception_info.value)


def test_read_config_reports_position_of_toml_syntax_error(tmp_path):
    path = tmp_path / "exercise.toml"
    path.write_bytes(b'title = "Sums"\norder 3\n')
    message = read_error_message(path)
    assert message.startswith(f"{path} is not valid TOML: ")
    assert "line 2" in message
    assert message.endswith("Fix the syntax at that position.")
    assert "UTF-8" not in message


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_read_config_reports_encoding_error_for_non_utf8_file(tmp_path, encoding):
    path = tmp_path / "exercise.toml"
    path.write_bytes('title = "Área"\n'.encode(encoding))
    message = read_error_message(path)
    assert message.startswith(f"{path} is not valid UTF-8: ")
    assert message.endswith("Save the file with UTF-8 encoding.")
    assert "not valid TOML" not in message
