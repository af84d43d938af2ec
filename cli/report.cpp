// `madbridge report`: adds up the files that SubProcesses/counters.cpp leaves in the jobs' folders.
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "SubProcesses/phases.h"
#include "cli/commands.h"

namespace madbridge {
namespace {

namespace fs = std::filesystem;
using nlohmann::ordered_json;

/// Times are in seconds, and dates in seconds since 1970.
using Job = std::map<std::string, double>;

double dateOf(const fs::path& file) {
  return std::chrono::duration<double>(std::chrono::file_clock::to_sys(last_write_time(file)).time_since_epoch())
      .count();
}

/// In the order in which they started.
std::vector<Job> readJobs(const MadEventDirectory& directory) {
  std::vector<Job> jobs;
  for (const auto& entry : fs::recursive_directory_iterator(directory.subprocesses())) {
    if (entry.path().extension() != ".counters") continue;
    Job job;
    std::ifstream file(entry.path());
    for (std::string name; std::getline(file >> std::ws, name, '\t');) file >> job[name];
    if (job["format"] > 1) throw std::runtime_error(entry.path().string() + " is from a newer MadBridge");
    if (job["start"] > 0 && job["end"] >= job["start"]) jobs.push_back(job);
  }
  if (jobs.empty())
    throw std::runtime_error("no job in " + directory.root().string() + " has run through the bridge yet");
  std::ranges::sort(jobs, {}, [](const Job& job) { return job.at("start"); });
  return jobs;
}

/// Jobs on other machines may not have seen their launch start. It has written symfact.dat before the first of them.
double startOfLastRun(const MadEventDirectory& directory, Job& last, double firstStart) {
  if (last["launch"] > 0) return last["launch"];
  const fs::path file = directory.subprocesses() / directory.folders()[0] / "symfact.dat";
  return exists(file) && dateOf(file) < last["start"] ? dateOf(file) : firstStart;
}

/// When the first events were written after the jobs.
double endOfRun(const MadEventDirectory& directory, double endOfJobs) {
  std::optional<double> end;
  std::error_code noEvents;
  for (const auto& run : fs::directory_iterator(directory.root() / "Events", noEvents)) {
    const fs::path events = run.path() / "unweighted_events.lhe.gz";
    if (!run.is_directory()) continue;
    const double date = dateOf(exists(events) ? events : run.path());  // a gridpack moves its events away
    if (date > endOfJobs) end = std::min(date, end.value_or(date));
  }
  return end.value_or(endOfJobs);
}

ordered_json summarise(const MadEventDirectory& directory) {
  std::vector<Job> jobs = readJobs(directory);
  const double start = startOfLastRun(directory, jobs.back(), jobs.front()["start"]);
  std::erase_if(jobs, [&](const Job& job) { return job.at("start") < std::min(start, jobs.back().at("start")); });
  Job sums;
  double busyUntil = jobs.front()["start"], idle = 0;
  for (Job& job : jobs) {
    for (const auto& [name, value] : job) sums[name] += value;
    idle += std::max(0., job["start"] - busyUntil);
    busyUntil = std::max(busyUntil, job["end"]);
  }
  const double end = endOfRun(directory, busyUntil);
  ordered_json summary{{"jobs", jobs.size()},
                       {"wall_seconds", end - start},
                       {"bridge_events", static_cast<long>(sums["Bridge events"])},
                       {"fortran_events", static_cast<long>(sums["Fortran events"])}};
  for (const char* name : {"Bridge MEs", "Fortran MEs"}) summary["in_jobs"][name] = sums[name];
  for (const char* name : phaseNames) summary["in_jobs"][name] = sums[name];
  summary["outside_jobs"] = {{"Before the first job", jobs.front()["start"] - start},
                             {"Between jobs", idle},
                             {"After the last job", end - busyUntil}};
  return summary;
}

}  // namespace

void report(const MadEventDirectory& directory, bool asJson) {
  ordered_json summary = summarise(directory), costs = summary["in_jobs"];
  costs.update(summary["outside_jobs"]);
  const auto largest = std::max_element(costs.begin(), costs.end());
  summary["largest"] = largest.key();
  if (asJson) return fmt::print("{}\n", summary.dump(2));
  double total = 0;
  for (const double seconds : costs) total += seconds;
  fmt::print("The last run took {:.1f} s. Its {} jobs computed {} MEs on the bridge and {} in Fortran.\n",
             summary["wall_seconds"].get<double>(), summary["jobs"].dump(), summary["bridge_events"].dump(),
             summary["fortran_events"].dump());
  for (const auto& [part, heading] : {std::pair{"in_jobs", "In jobs, added up"},
                                      {"outside_jobs", "While no job ran: builds, queues and MadEvent's scripts"}}) {
    fmt::print("\n{}\n", heading);
    for (const auto& [name, value] : summary[part].items()) {
      const double seconds = std::max(0., value.get<double>());
      constexpr int longestBar = 40;
      fmt::print("  {:21} {:9.2f} s {:5.1f}%  {}\n", name, seconds, 100 * seconds / total,
                 std::string(std::lround(longestBar * seconds / std::max(1e-9, largest->get<double>())), '#'));
    }
  }
  fmt::print("\nThe largest cost: {}\n", largest.key());
}

}  // namespace madbridge
