"""The rules of the sandbox: what student code may not do, in the words that students and staff see."""

import errno
import sys

# The keys are stored in results, and are part of the findings' labels.
RULE_MESSAGES = {
    "network": "Sandbox rule: student code may not use the network. Read the exercise's data files instead.",
    "processes": (
        "Sandbox rule: student code may not start or signal processes, as `multiprocessing.Pool`, `subprocess` and "
        "`os.system` do. Use a loop or threads instead."
    ),
    "files": (
        "Sandbox rule: student code may use only the files in its working directory and in the `tempfile` directory. "
        "Use a relative path."
    ),
    "data": "Sandbox rule: the exercise's data files and directories are read-only. Write to another file name.",
    "links": "Sandbox rule: student code may not create links or change a file's owner. Copy the file instead.",
    "system": "Sandbox rule: student code may not change its resource limits or its scheduling. Remove that call.",
}
_READ_ONLY_DATABASE_MESSAGE = "attempt to write a readonly database"


class SandboxRuleError(PermissionError):
    """It is a PermissionError, so that a library that probes the system falls back as it would on any refusal."""

    def __init__(self, rule: str) -> None:
        super().__init__(rule)
        self.rule, self.errno = rule, errno.EACCES

    def __str__(self) -> str:
        return RULE_MESSAGES[self.rule]

    def __del__(self) -> None:
        """Print the rule if the submission or urllib caught this error, so that it can still explain a failure."""
        if self.__traceback__:
            handler_frame = self.__traceback__.tb_frame
            is_submission = handler_frame.f_code.co_filename.startswith("<cell ")
            if is_submission or handler_frame.f_globals.get("__name__") == "urllib.request":
                print(self, file=sys.stderr)


def find_violated_rule(message: str) -> str:
    """Return the rule that an exception's `message` cites, or "". A library may have wrapped the original exception."""
    cited_rules = (rule for rule, rule_message in RULE_MESSAGES.items() if rule_message in message)
    return next(cited_rules, "data" if _READ_ONLY_DATABASE_MESSAGE in message else "")
