"""Runs the submission as a program, for the `run_program` fixture."""

import io
import marshal
import sys
from types import ModuleType

from grader.engine.rpc.attribute_patches import replace_attributes
from grader.engine.worker.module_loader import Statements
from grader.engine.worker.output_capture import format_untrusted_value


def run_as_program(name: str, statements: Statements, input_text: str, arguments: list[str]) -> tuple[str, str, int]:
    """Return the standard output, the standard error and the exit status."""
    module, stdout, stderr = ModuleType("__main__"), io.StringIO(), io.StringIO()
    module.__file__ = f"{name}.py"
    streams = {"stdin": io.TextIOWrapper(io.BytesIO(input_text.encode()), "utf-8"), "stdout": stdout, "stderr": stderr}
    attributes = {**streams, "argv": [module.__file__, *arguments]}
    originals = replace_attributes([(sys, attribute, value) for attribute, value in attributes.items()])
    original_main, sys.modules["__main__"] = sys.modules["__main__"], module
    exit_status = 0
    try:
        for _, code in statements:
            exec(marshal.loads(code), vars(module))
    except SystemExit as exit_request:
        if isinstance(exit_request.code, int | None):
            exit_status = int(exit_request.code or 0) % 256
        else:
            exit_status = 1
            print(format_untrusted_value(exit_request.code), file=stderr)
    except MemoryError:
        raise
    except BaseException as error:
        exit_status = 1
        print(f"{type(error).__name__}: {format_untrusted_value(error)}", file=stderr)
    finally:
        sys.modules["__main__"] = original_main
        replace_attributes(originals)
    return stdout.getvalue(), stderr.getvalue(), exit_status
