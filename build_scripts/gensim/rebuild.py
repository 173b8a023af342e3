"""A build backend that compiles gensim's source release with today's Cython.

gensim 4.4 has no wheel for Python 3.14, and the generated C in its source release does not
compile there. The release lacks the source of one module, its search by edit distance, so that
is left empty. Once gensim has a wheel, depend on that and delete this folder.
"""

import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from setuptools import build_meta

RELEASE = "gensim==4.4.0"


def build_wheel(
    wheel_directory: str, config_settings: None = None, metadata_directory: None = None
) -> str:
    destination = str(Path(wheel_directory).absolute())
    with TemporaryDirectory() as scratch, chdir(scratch):
        options = "--no-deps", "--no-binary=gensim", "--no-build-isolation"
        subprocess.run([sys.executable, "-m", "pip", "download", *options, RELEASE], check=True)
        shutil.unpack_archive(next(Path().glob("*.tar.gz")), "source")
        with chdir(next(Path("source").iterdir())):
            Path("gensim/similarities/fastss.pyx").write_text("FastSS = editdist = None\n")
            for module in Path().rglob("*.pyx"):
                for suffix in (".c", ".cpp"):
                    module.with_suffix(suffix).unlink(missing_ok=True)
            Path("setup.cfg").write_text(f"[build_ext]\nparallel = {os.process_cpu_count()}\n")
            return build_meta.build_wheel(destination)
