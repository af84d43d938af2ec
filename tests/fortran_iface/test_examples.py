"""The examples, built against an installed copy as docs/api.md says."""

import math
import re
import shutil
import unittest

from directories import run
from generation import ROOT
from support.installation import install
from support.jobs import MadEventTest

PT = math.sqrt(400**2 - 180**2 - 100**2)
POINT = f"500 0 0 500  500 0 0 -500  400 {PT} -60 -80  400 {-PT} -60 -80  200 0 120 160\n"

# The directory's own Fortran, at that point.
ORACLE = """
      subroutine oracle() bind(c, name='__wrap_sample_full_')
      implicit none
      include 'coupl.inc'
      double precision p(0:3,5), weighted, plain, r
      integer isum_hel, subdiag(3)
      logical multi_channel
      common /to_matrix/ isum_hel, multi_channel
      common /to_sub_diag/ subdiag
      open(77, file='../point.txt')
      read(77, *) p
      g = sqrt(16*atan(1d0)*0.118d0)
      call update_as_param()
      call ntuple(r, 0d0, 1d0, 1, 1)
      subdiag(1) = 1
      call smatrix1(p, weighted)
      multi_channel = .false.
      call smatrix1(p, plain)
      print *, 'ME:', plain
      print *, 'weight:', weighted/plain
      end
"""


def numbers(label, text):
    return [float(number) for number in re.findall(rf"{label}: +(\S+)", text)]


@unittest.skipUnless(shutil.which("pkg-config"), "needs pkg-config")
class Examples(MadEventTest):
    @classmethod
    def setUpClass(cls):
        heavier = cls.copy_of("gg_ttg")
        heavier.edit("Cards/param_card.dat", "1.730000e+02 # MT", "1.800000e+02 # MT")
        cls.card = heavier.path / "card.dat"
        cls.card.write_text((heavier.path / "Cards" / "param_card.dat").read_text())
        heavier.build_stock()
        (heavier.folders[0] / "point.txt").write_text(POINT)
        (heavier.folders[0] / "oracle.f").write_text(ORACLE)
        (heavier.folders[0] / "madevent").unlink()
        heavier.make("oracle.o")
        heavier.make("madevent", "LDFLAGS=oracle.o -Wl,--wrap=sample_full_ -ldsample")
        cls.expected = heavier.start()[1].stdout

        # The programs are built from a directory that has another card.
        cls.folder = cls.scratch()
        prefix = install(cls.folder).rename(cls.folder / "moved")
        directory = cls.built_copy_of("gg_ttg")
        run([prefix / "bin" / "madbridge", "attach", directory.path])
        directory.make("madbridge_process.o")

        def flags(*options):
            return run(
                ["pkg-config", *options, "madbridge"], PKG_CONFIG_PATH=prefix / "lib" / "pkgconfig"
            ).stdout.split()

        for compiler, name in (("gfortran", "one_point.f90"), ("cc", "running_coupling.c"), ("g++", "many_points.cpp")):
            module = flags("--variable=fortran_module") if compiler == "gfortran" else []
            sources = [*module, ROOT / "examples" / name, directory.folders[0] / "madbridge_process.o"]
            run([compiler, *sources, *flags("--cflags", "--libs"), "-o", name.split(".")[0]], cls.folder)

    def assert_close(self, found, expected):
        self.assertAlmostEqual(found / expected, 1, delta=1e-11)

    def test_fortran(self):
        found = run([self.folder / "one_point", self.card], stdin=POINT).stdout
        self.assertRegex(found, r"helicities:( +-?1){5}\n")
        for label in ("ME", "weight"):
            self.assert_close(*numbers(label, found), *numbers(label, self.expected))

    def test_c(self):
        lower, central, _ = numbers("ME", run([self.folder / "running_coupling", self.card], stdin=POINT).stdout)
        self.assert_close(central, *numbers("ME", self.expected))
        self.assert_close(lower / central, (0.108 / 0.118) ** 3)

    def test_cpp(self):
        found = numbers("ME", run([self.folder / "many_points", self.card], stdin=POINT * 70, MADBRIDGE_PAGE=32).stdout)
        self.assertEqual(len(found), 70)
        self.assert_close(found[-1], *numbers("ME", self.expected))

    def test_errors_name_their_cause(self):
        damaged = self.folder / "damaged.dat"
        damaged.write_text(self.card.read_text().replace("1.491500e+00", "Auto"))
        for card, page, cause in (
            (damaged, 32, "no number for decay 6"),
            ("absent", 32, "cannot read absent"),
            (self.card, 33, "MADBRIDGE_PAGE=33"),
        ):
            failure = run([self.folder / "one_point", card], stdin=POINT, check=False, MADBRIDGE_PAGE=page)
            self.assertNotEqual(failure.returncode, 0)
            self.assertIn(cause, failure.stderr)
