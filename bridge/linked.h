#pragma once

/// What `madbridge attach` generates for the library to find at link time.
namespace madbridge {

struct LinkedSchedule {
  /// The N of SMATRIXN. A 0 ends the list.
  int subprocess;
  const char *begin, *end;
};
extern const LinkedSchedule linkedSchedules[];

struct LinkedDefault {
  /// A null name ends the list.
  const char *variable, *value;
};
extern const LinkedDefault linkedDefaults[];

}  // namespace madbridge

/// Places a file's bytes between the symbols `name` and `name`End.
#define MADBRIDGE_EMBED(name, file)                                                          \
  asm(".pushsection .rodata\n" #name ":\n.incbin \"" file "\"\n" #name "End:\n.popsection"); \
  extern "C" __attribute__((visibility("hidden"))) const char name[], name##End[]
