#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/commands.h"

namespace {

using namespace madbridge;

void addDefault(CLI::App& command, const std::string& option, const std::string& variable, const std::string& help,
                AttachOptions& options) {
  command.add_option_function<std::string>(
      option, [&options, variable](const std::string& value) { options.defaults[variable] = value; },
      help + ". The default of " + variable);
}

int runCommand(int argc, char** argv) {
  CLI::App app("Makes a MadEvent directory compute its matrix elements on CPU SIMD or a GPU.", "madbridge");
  app.set_version_flag("--version", "madbridge " MADBRIDGE_VERSION);
  app.require_subcommand(1);
  app.failure_message(CLI::FailureMessage::help);
  std::string path;
  bool asJson = false;
  const auto addCommand = [&](const std::string& name, const std::string& help) {
    CLI::App* command = app.add_subcommand(name, help);
    command->add_option("DIR", path, "A directory that MadGraph's `output` has made")->required();
    return command;
  };

  AttachOptions options;
  CLI::App* attachCommand =
      addCommand("attach", "Compile the directory's processes, so that its launches use the bridge");
  addDefault(*attachCommand, "--backend", "MADBRIDGE_BACKEND",
             "auto, cpu, avx512, avx2, sse4, scalar, cuda, fortran or off", options);
  addDefault(*attachCommand, "--page", "MADBRIDGE_PAGE", "Events in a page", options);
  addDefault(*attachCommand, "--compare", "MADBRIDGE_COMPARE", "1 to compute every ME both ways", options);
  addDefault(*attachCommand, "--precision", "MADBRIDGE_PRECISION", "double or float", options);
  addDefault(*attachCommand, "--threads", "MADBRIDGE_THREADS", "CPU threads in one job", options);
  addDefault(*attachCommand, "--device", "MADBRIDGE_DEVICE", "A GPU's index", options);
  attachCommand
      ->add_option_function<std::string>(
          "--cuda", [&](const std::string& value) { options.cuda = value; },
          "Whether madevent is built with CUDA. auto: if the building machine has nvcc and a GPU")
      ->check(CLI::IsMember({"yes", "no", "auto"}));

  const CLI::App* detachCommand = addCommand("detach", "Give back the original directory");

  int points = 1000;
  CLI::App* checkCommand = addCommand("check", "Compare every back end with the directory's Fortran");
  checkCommand->add_option("--points", points, "Random points for each subprocess")
      ->check(CLI::Range(1, 100'000'000))
      ->capture_default_str();

  double seconds = 1;
  CLI::App* benchCommand = addCommand("bench", "Measure every back end's throughput beside the Fortran's");
  benchCommand->add_option("--seconds", seconds, "Time for each back end")
      ->check(CLI::Range(0.01, 3600.))
      ->capture_default_str();

  DevicesOptions devicesOptions;
  CLI::App* devicesCommand = app.add_subcommand("devices", "List the CPU's instruction sets and the GPUs");
  devicesCommand->add_flag("--bandwidth", devicesOptions.bandwidth, "Measure transfers to and from the GPU");
  devicesCommand->add_flag("--calibrate", devicesOptions.calibrate,
                           "Measure this machine, and store the figures for the back end auto");
  for (CLI::App* command : {checkCommand, benchCommand, devicesCommand})
    command->add_flag("--json", asJson, "Print JSON in place of a table");

  CLI11_PARSE(app, argc, argv);
  if (devicesCommand->parsed()) {
    devices(devicesOptions, asJson);
    return EXIT_SUCCESS;
  }
  const MadEventDirectory directory(path);
  if (attachCommand->parsed()) attach(directory, options);
  if (detachCommand->parsed()) detach(directory);
  if (benchCommand->parsed()) bench(directory, seconds, asJson);
  return checkCommand->parsed() && !check(directory, points, asJson) ? EXIT_FAILURE : EXIT_SUCCESS;
}

}  // namespace

int main(int argc, char** argv) try { return runCommand(argc, argv); } catch (const std::exception& error) {
  std::cerr << "madbridge: " << error.what() << '\n';
  return EXIT_FAILURE;
}
