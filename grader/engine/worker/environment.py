"""Applies what a test has changed around the submission: patches, environment variables and the directory."""

import importlib
import os
from contextlib import suppress
from operator import attrgetter

from grader.engine.rpc.attribute_patches import AttributePatches
from grader.engine.rpc.messages import Environment


def apply_environment(environment: Environment, patches: AttributePatches) -> None:
    patches.replacements = []
    for module_name, class_name, attribute_name, value in environment.patches:
        with suppress(ImportError, AttributeError):  # the submission cannot use what it cannot import
            module = importlib.import_module(module_name)
            patches.replacements.append(
                (attrgetter(class_name)(module) if class_name else module, attribute_name, value)
            )
    for name, text in environment.variables.items():
        if text is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = text
    with suppress(OSError):  # the sandbox may not allow it
        os.chdir(environment.working_directory)
