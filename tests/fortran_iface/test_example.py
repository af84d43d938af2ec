"""The Fortran module, through the example, built as docs/api.md says."""

import re

from directories import run
from generation import ROOT
from support.jobs import MadEventTest

# The directory's own Fortran, at the example's point.
ORACLE = """
      subroutine oracle() bind(c, name='__wrap_sample_full_')
      implicit none
      include 'coupl.inc'
      double precision p(0:3,5), pt, weighted, plain, r
      integer isum_hel, subdiag(3)
      logical multi_channel
      common /to_matrix/ isum_hel, multi_channel
      common /to_sub_diag/ subdiag
      pt = sqrt(400d0**2 - 173d0**2 - 100d0**2)
      p = reshape([500d0,0d0,0d0,500d0, 500d0,0d0,0d0,-500d0, 400d0,pt,-60d0,-80d0,
     &  400d0,-pt,-60d0,-80d0, 200d0,0d0,120d0,160d0], [4,5])
      g = 1.2d0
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


class FortranExample(MadEventTest):
    def test_it_gets_the_fortrans_numbers_and_reports_errors(self):
        directory = self.copy_of("gg_ttg")
        (folder,) = directory.folders
        directory.build_stock()
        (folder / "oracle.f").write_text(ORACLE)
        (folder / "madevent").unlink()
        directory.make("oracle.o")
        directory.make("madevent", "LDFLAGS=oracle.o -Wl,--wrap=sample_full_ -ldsample")
        expected = directory.start()[1].stdout

        directory.attach()
        directory.make("madbridge.mod")
        libraries = directory.make("-s", "madbridge-libs")[0].stdout.split()
        run(
            ["gfortran", "-I.", ROOT / "examples" / "gg_ttg.f90", "libmadbridge.a", *libraries, "-o", "example"], folder
        )
        found = run(["./example"], folder, MADBRIDGE_BACKEND="scalar").stdout
        self.assertIn("back end: scalar", found)
        self.assertRegex(found, r"helicities:( +-?1){5}\n")
        for label in ("ME", "weight"):
            ours, theirs = (float(re.search(rf"{label}: +(\S+)", text)[1]) for text in (found, expected))
            self.assertAlmostEqual(ours / theirs, 1, delta=1e-12)
        failure = run(["./example"], folder, check=False, MADBRIDGE_PAGE=33)
        self.assertNotEqual(failure.returncode, 0)
        self.assertIn("MADBRIDGE_PAGE=33", failure.stderr)
