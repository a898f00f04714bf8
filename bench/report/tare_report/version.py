"""tare's version. version.txt is a link to include/tare/version.hpp, which pip installs as a copy."""

import re
from pathlib import Path


def version() -> str:
    header = Path(__file__).with_name("version.txt").read_text("utf-8")
    return str(re.findall(r'#define TARE_VERSION "(.+)"', header)[0])
