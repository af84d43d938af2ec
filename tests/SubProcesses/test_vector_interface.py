"""The adapter for MadEvent 3.6 and later, from a caller of our own."""

import re
from pathlib import Path

from directories import run
from support.jobs import MadEventTest

MATRICES = """
#include "SubProcesses/fortran.h"
MADBRIDGE_DECLARE_MATRIX(1)
MADBRIDGE_WRAP_VECTOR_SMATRIX(1, 0)
const madbridge::FortranMatrix madbridge::fortranMatrices[] = {
    {1, true, 0, __real_dsig1_, withSmatrixArguments<__real_smatrix1_>, matrix1_}, {}};
const bool madbridge::groupedSubprocesses = true, madbridge::vectorInterface = true;
const int madbridge::recycledHelicities[] = {0};
"""


class VectorInterface(MadEventTest):
    @classmethod
    def setUpClass(cls):
        directory = cls.built_copy_of("gg_ttg", recycled=False)
        directory.attach()
        (cls.folder,) = directory.folders
        names = ("loop", "smatrix", "main")
        for name in names:
            source = Path(__file__).with_name("vector_caller") / f"{name}.f90"
            run(["gfortran", "-fPIC", "-c", source, "-o", f"caller_{name}.o"], cls.folder)
        (cls.folder / "caller.cpp").write_text(MATRICES)
        run(["g++", "-I../../Source/MadBridge", "-c", "caller.cpp"], cls.folder)
        # The first definition of each routine wins.
        objects = " ".join(f"caller_{name}.o" for name in names)
        directory.make(
            "cmadevent",
            f"MB_FORTRAN={objects} caller.o $(PROCESS)",
            "LDFLAGS=-zmuldefs -Wl,--wrap=madbridge_share_model",
        )

    def events(self, backend, page):
        log = run(["./cmadevent"], self.folder, MADBRIDGE_BACKEND=backend, MADBRIDGE_PAGE=page).stdout
        return log, [line.split()[1:] for line in log.splitlines() if line.startswith("event")]

    def test_each_slot_gets_the_fortrans_me_helicity_and_colour(self):
        _, expected = self.events("off", 32)
        self.assertEqual(len(expected), 4 * 48)
        for page in (32, 1024):
            log, found = self.events("cpu", page)
            self.assertGreaterEqual(int(re.search(r"Bridge MEs .* for +(\d+)", log)[1]), 4 * 48 - 26)
            self.assertEqual(int(re.search(r"Fortran MEs .* for +(\d+)", log)[1]), 26 + 8)  # warm-up and comparison
            for (ours, *choices), (theirs, *expected_choices) in zip(found, expected, strict=True):
                self.assertAlmostEqual(float(ours) / float(theirs), 1, delta=1e-10)
                self.assertEqual(choices, expected_choices)
