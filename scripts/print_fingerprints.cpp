// Prints compiler/read/known_excerpts.inc for the unedited SubProcesses/P* folders that are given as arguments.
// See "Supporting another MadEvent version" in docs/architecture.md.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "compiler/read/smatrix.h"

namespace {

using namespace madbridge;

unsigned polarisedBeams(const Excerpt& excerpt) {
  const auto has = [&](const char* text) {
    return std::ranges::any_of(excerpt.lines, [&](const SourceLine& line) { return line.text == text; });
  };
  if (has("T=T*ABS(POL(JJ))")) return 3;
  return (has("T=T*ABS(POL(1))") ? 1U : 0U) | (has("T=T*ABS(POL(2))") ? 2U : 0U);
}

}  // namespace

int main(int argc, char** argv) try {
  std::map<std::uint64_t, unsigned> excerpts;
  std::set<std::uint32_t> statements;
  for (const char* folder : std::span(argv + 1, argc - 1)) {
    for (const MatrixFiles& files : findMatrixFiles(folder)) {
      for (const auto& list : {smatrixExcerpts(files), templateExcerpts(files)}) {
        for (const Excerpt& excerpt : list) {
          excerpts[fingerprint(excerpt.lines)] = polarisedBeams(excerpt);
          for (const SourceLine& line : excerpt.lines) statements.insert(fingerprint({line}));
        }
      }
    }
  }
  fmt::print("// Written by scripts/print_fingerprints.cpp.\nconstexpr KnownExcerpt knownExcerpts[] = {{\n");
  for (const auto& [hash, beams] : excerpts) fmt::print("    {{{:#018x}, {}}},\n", hash, beams);
  fmt::print("}};\nconstexpr std::uint32_t knownStatements[] = {{");
  int count = 0;
  for (const std::uint32_t hash : statements) fmt::print("{}{:#010x},", count++ % 9 == 0 ? "\n    " : " ", hash);
  fmt::print("\n}};\n");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
