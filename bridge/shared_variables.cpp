#include "bridge/shared_variables.h"

#include <utility>

namespace madbridge {

SharedVariables collectVariables(std::initializer_list<ShareRoutine*> routines) {
  thread_local SharedVariables variables;
  for (ShareRoutine* routine : routines)
    routine([](const char* name, std::byte* address, std::size_t bytes) { variables[name] = {address, bytes}; });
  return std::exchange(variables, {});
}

}  // namespace madbridge
