"""Brings a MadEvent directory to where a launch would build madevent: cards read, libraries built, helicities recycled.

It uses the directory's own copy of MadEvent's Python, and starts no run.
"""

import importlib
import shutil
import sys
from pathlib import Path


def prepare(directory: Path) -> None:
    sys.path[:0] = [str(directory / "bin"), str(directory / "bin" / "internal")]
    interface = importlib.import_module("internal.madevent_interface")
    survey = importlib.import_module("internal.gen_ximprove")
    command = interface.MadEventCmd(me_dir=str(directory), force_run=True)
    command.run_card = importlib.import_module("internal.banner").RunCard(str(directory / "Cards" / "run_card.dat"))
    # Both would otherwise step the seed, as for a new run.
    command.update_random = command.save_random = lambda: None
    command.configure_directory(html_opening=False)
    if command.proc_characteristics["hel_recycling"] and command.run_card["hel_recycling"]:
        survey.gensym(command).get_helicity()
        return
    for source in directory.glob("SubProcesses/P*/matrix*_orig.f"):
        linked = source.with_name(source.name.replace("_orig", "_optim"))
        if not linked.exists() or linked.read_bytes() != source.read_bytes():
            shutil.copyfile(source, linked)
        (source.parent / "Hel" / "selection").unlink(missing_ok=True)


if __name__ == "__main__":
    prepare(Path(sys.argv[1]).resolve())
