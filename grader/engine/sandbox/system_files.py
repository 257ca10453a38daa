"""The files outside Python that the standard library reads on behalf of ordinary code."""

import mimetypes
import os
import sys
import sysconfig

_UNIX_FILES = (
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/timezone",
    "/etc/os-release",
    "/usr/share/zoneinfo",
    "/dev/urandom",
    "/dev/random",
    "/dev/zero",
    "/System/Library/CoreServices",  # `platform.mac_ver`
)


def list_system_files() -> list[str]:
    if sys.platform == "win32":
        return [os.devnull]
    time_zone_directories = (sysconfig.get_config_var("TZPATH") or "").split(os.pathsep)
    return [
        os.devnull,
        *_UNIX_FILES,
        *map(str, mimetypes.knownfiles),
        *(str(path) for path in time_zone_directories if path),
    ]
