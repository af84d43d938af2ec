#pragma once

#include "cli/directory.h"

namespace madbridge {

/// 35, or 36 for all that have the vector interface. It goes by the structure that the bridge relies on and not by the
/// version's number, and throws if that is not there.
int recogniseSeries(const MadEventDirectory& directory);

}  // namespace madbridge
