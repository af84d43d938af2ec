#include "compiler/emit/link_source.h"

#include <fmt/format.h>

#include <regex>
#include <sstream>

namespace madbridge {
namespace {

std::string sharingRoutine(const std::string& name, const std::map<std::string, std::string>& variables, int series) {
  std::string text = fmt::format(
      "c     Written by madbridge attach.\n      subroutine madbridge_share_{}(share) bind(c)\n      implicit none\n"
      "      include 'share.inc'\n{}      include 'coupl.inc'\n      include 'input.inc'\n",
      name, series == 35 ? "" : "      include '../../vector.inc'\n");
  for (const auto& [key, variable] : variables)
    text += fmt::format("      call share('{0}'//char(0),\n     &  loc({1}),\n     &  sizeof({1}))\n", key, variable);
  return text + "      end\n";
}

}  // namespace

std::string schedulesSource(const std::vector<LinkedMatrix>& matrices,
                            const std::map<std::string, std::string>& defaults) {
  std::string embedded, entries, settings;
  for (const LinkedMatrix& matrix : matrices) {
    if (matrix.schedule.empty()) continue;
    // The hash makes this file change with the schedule, so that make compiles it again.
    embedded += fmt::format("MADBRIDGE_EMBED(schedule{}, \"{}\");  // {:x}\n", matrix.number(), matrix.scheduleFile(),
                            std::hash<std::string>()(matrix.schedule));
    entries += fmt::format("    {{{0}, schedule{0}, schedule{0}End}},\n", matrix.number());
  }
  for (const auto& [variable, value] : defaults) settings += fmt::format("    {{\"{}\", \"{}\"}},\n", variable, value);
  return fmt::format(
      "// Written by madbridge attach.\n#include \"bridge/linked.h\"\n\n{}\n"
      "const madbridge::LinkedSchedule madbridge::linkedSchedules[] = {{\n{}    {{}}}};\n"
      "const madbridge::LinkedDefault madbridge::linkedDefaults[] = {{\n{}    {{}}}};\n",
      embedded, entries, settings);
}

std::string matricesSource(const std::vector<LinkedMatrix>& matrices, int series) {
  const bool vector = series != 35;
  std::string wrappers, entries;
  for (std::size_t index = 0; index < matrices.size(); ++index) {
    const LinkedMatrix& matrix = matrices[index];
    wrappers += fmt::format("MADBRIDGE_DECLARE_MATRIX({0})\nMADBRIDGE_WRAP_{2}SMATRIX({0}, {1})\n", matrix.suffix,
                            index, vector ? "VECTOR_" : "");
    const std::string smatrix = fmt::format(
        fmt::runtime(vector ? "withSmatrixArguments<__real_smatrix{}_>" : "__real_smatrix{}_"), matrix.suffix);
    if (!matrix.suffix.empty()) wrappers += fmt::format("MADBRIDGE_WRAP_DSIG({}, {})\n", matrix.suffix, index);
    entries += fmt::format("    {{{1}, {2}, {3}, __real_dsig{0}_, {4}, matrix{0}_}},\n", matrix.suffix, matrix.number(),
                           matrix.polarisedBeams.has_value(), matrix.polarisedBeams.value_or(0), smatrix);
  }
  return fmt::format(
      "// Written by madbridge attach.\n#include \"SubProcesses/fortran.h\"\n\n{}\n"
      "const madbridge::FortranMatrix madbridge::fortranMatrices[] = {{\n{}    {{}}}};\n"
      "const bool madbridge::groupedSubprocesses = {};\nconst bool madbridge::vectorInterface = {};\n"
      "const int madbridge::recycledHelicities[] = {{\n#include \"recycled.inc\"\n    0}};\n",
      wrappers, entries, !matrices.front().suffix.empty(), vector);
}

std::string wrapOptions(const std::vector<LinkedMatrix>& matrices) {
  std::set<std::string> routines{"sample_full",
                                 "x_to_f_arg",
                                 "pass_point",
                                 "dsig",
                                 "passcuts",
                                 "pdg2pdf",
                                 "ranmar",
                                 "xran1",
                                 "rewgt",
                                 "custom_bias",
                                 "unwgt",
                                 "update_as_param",
                                 "store_events",
                                 "clear_events",
                                 "select_color",
                                 "update_scale_coupling",
                                 "update_scale_coupling_vec"};
  for (const LinkedMatrix& matrix : matrices) routines.insert({"dsig" + matrix.suffix, "smatrix" + matrix.suffix});
  std::string options;
  for (const std::string& routine : routines) options += fmt::format("--wrap={}_\n", routine);
  return options;
}

std::string modelSource(const std::set<std::string>& variables, int series) {
  std::map<std::string, std::string> shared;
  for (const std::string& name : variables) shared[name] = name;
  // These are the run's and not the model's, and madevent.F shares them.
  for (const char* name : {"STOT", "TMIN_FOR_CHANNEL", "SMALL_WIDTH_TREATMENT"}) shared.erase(name);
  return sharingRoutine("model", shared, series);
}

std::string cardSource(const std::string& identCard, int series) {
  std::map<std::string, std::string> shared;
  std::istringstream lines(identCard);
  const std::regex entry(R"(\s*(\w{1,31}(?: +\d{1,10}){1,3}) +([A-Za-z]\w{0,62})\s*)");
  std::smatch parts;
  for (std::string line; std::getline(lines, line);) {
    if (line.size() < 200 && std::regex_match(line, parts, entry))
      shared[std::regex_replace(parts.str(1), std::regex(" +"), " ")] = parts[2];
  }
  return sharingRoutine("card", shared, series);
}

}  // namespace madbridge
