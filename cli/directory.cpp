#include "cli/directory.h"

#include <algorithm>
#include <regex>
#include <sstream>

#include "cli/system.h"
#include "compiler/read/matrix.h"

namespace madbridge {
namespace {

constexpr std::string_view hook = "\ninclude ../../Source/MadBridge/SubProcesses/madbridge.mk\n";

/// A routine, and statements that it must have.
struct Landmark {
  const char *file, *routine;
  std::vector<std::string_view> statements;
};

}  // namespace

MadEventDirectory::MadEventDirectory(const std::filesystem::path& path) : root_(weakly_canonical(absolute(path))) {
  for (const char* part :
       {"", "SubProcesses/subproc.mg", "SubProcesses/makefile", "Source/dsample.f", "Source/DHELAS", "Source/MODEL"}) {
    if (!exists(root_ / part))
      throw std::runtime_error(path.string() + " is no MadEvent directory: " +
                               (*part == '\0' ? "it does not exist" : std::string(part) + " is missing"));
  }
  std::istringstream list(readFile(subprocesses() / "subproc.mg"));
  for (std::string folder; list >> folder;) {
    // The names go into makefiles.
    if (folder.size() > 255 || !std::regex_match(folder, std::regex("P[A-Za-z0-9_.+-]*")) ||
        !is_directory(subprocesses() / folder)) {
      throw std::runtime_error("SubProcesses/subproc.mg lists " + folder + ", which is no P folder with a plain name");
    }
    if (std::ranges::find(folders_, folder) == folders_.end()) folders_.push_back(folder);
  }
  if (folders_.empty()) throw std::runtime_error("SubProcesses/subproc.mg lists no subprocess");
}

void MadEventDirectory::requireKnownEventLoop() const {
  const std::vector<Landmark> landmarks{
      {"Source/dsample.f",
       "SAMPLE_FULL",
       {"SUBROUTINESAMPLE_FULL(NDIM,NCALL,ITMAX,ITMIN,DSIG,NINVAR,NCONFIGS)",
        "CALLX_TO_F_ARG(NDIM,IPOLE,MINCFIG,MAXCFIG,NINVAR,WGT,X,P)", "IF(PASS_POINT(P))THEN", "FX=DSIG(P,WGT,0)",
        "CALLSAMPLE_PUT_POINT(WGT,X(1),ITER,IPOLE)"}},
      {"Source/dsample.f",
       "SAMPLE_PUT_POINT",
       {"IF(NON_ZERO.GE.EVENTS.OR.(KN.GT.200*EVENTS.AND.NON_ZERO.GT.5))THEN",
        "COMMON/TO_GRID2/GRID2,INON_ZERO,NON_ZERO"}},
      {"SubProcesses/unwgt.f", "UNWGT", {"SUBROUTINEUNWGT(PX,WGT,NUMPROC)"}}};
  for (const Landmark& landmark : landmarks) {
    const std::vector<SourceUnit> units = readUnits(root_ / landmark.file);
    const auto unit = std::ranges::find(units, landmark.routine, &SourceUnit::name);
    for (const std::string_view statement : landmark.statements) {
      if (unit != units.end() && std::ranges::find(unit->lines, statement, &SourceLine::text) != unit->lines.end())
        continue;
      throw std::runtime_error(std::string(landmark.routine) + " in " + landmark.file +
                               " is not that of MadEvent 3.5, the series that MadBridge can page: it lacks " +
                               std::string(statement));
    }
  }
  for (const std::string& folder : folders_) {
    if (findMatrixFiles(subprocesses() / folder).empty())
      throw std::runtime_error("SubProcesses/" + folder + " has no matrix file");
  }
}

bool MadEventDirectory::isAttached() const {
  return readFile(makefile()).find(hook.substr(1, hook.size() - 2)) != std::string::npos;
}

void MadEventDirectory::setAttached(bool attached) const {
  if (attached == isAttached()) return;
  std::string text = readFile(makefile());
  if (attached) {
    text += hook;
  } else {
    const std::size_t whole = text.find(hook);
    const std::string_view removed = whole != std::string::npos ? hook : hook.substr(1, hook.size() - 2);
    text.erase(text.find(removed), removed.size());
  }
  writeIfChanged(makefile(), text);
}

}  // namespace madbridge
