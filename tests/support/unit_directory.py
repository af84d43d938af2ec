"""Makes the attached directory that the Catch2 program is linked with."""

import shutil

from directories import Directory, generated, run
from generation import BUILD

shutil.rmtree(BUILD / "unit", ignore_errors=True)
directory = Directory(generated("gg_ttg"), BUILD / "unit")
directory.attach("--cuda", "no", "--precision", "float")
run(["make", "-j2"], directory.path / "Source")
directory.make("madbridge_process.o")
