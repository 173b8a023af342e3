"""Find the Java that Spark would use, before Spark fails on it."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from fraudlang.errors import FraudlangError

ADVICE = "Install Java 17 or 21, as with `apt install openjdk-17-jre-headless`, or set JAVA_HOME."


def check_java(spark_version: str) -> None:
    home = os.environ.get("JAVA_HOME")
    program = shutil.which("java", path=Path(home, "bin") if home else None)
    said = ""
    if program:
        said = subprocess.run([program, "-version"], capture_output=True, text=True).stderr
    if not (found := re.search(r'version "(?:1\.)?(\d+)', said)):
        place = f"in JAVA_HOME ({home})" if home else "on the PATH"
        raise FraudlangError(f"--engine spark needs Java, and there is none {place}. {ADVICE}")
    # Before 4.2, Spark calls the security manager, which Java 23 turned off.
    too_new = int(found[1]) >= 23 and spark_version.startswith(("4.0.", "4.1."))
    if int(found[1]) < 17 or too_new:
        raise FraudlangError(f"Spark {spark_version} does not run on Java {found[1]}. {ADVICE}")
