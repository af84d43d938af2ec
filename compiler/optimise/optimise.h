#pragma once

#include "bridge/schedule.h"
#include "compiler/optimise/forms.h"
#include "compiler/optimise/kernel.h"

namespace madbridge {

/// Runs all passes on a process. The catalogue and the kernels are shared by the processes of a directory.
Schedule optimise(Process process, FormCatalogue& forms, KernelSet& kernels);

}  // namespace madbridge
