#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>

namespace madbridge {

using ShareCallback = void(const char* name, std::byte* address, std::size_t bytes);
/// A Fortran routine that calls back for each of its variables.
using ShareRoutine = void(ShareCallback* share);

using SharedVariables = std::map<std::string, std::span<std::byte>>;

/// The memory of the routines' variables, by name.
SharedVariables collectVariables(std::initializer_list<ShareRoutine*> routines);

}  // namespace madbridge

/// Written by `madbridge attach`: the masses, widths and couplings that the schedules name.
extern "C" madbridge::ShareRoutine madbridge_share_model;
