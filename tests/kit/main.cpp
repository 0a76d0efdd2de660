// The GPU kit's program, which checks and times Skerry's kernels on a device. docs/gpu.md describes it.
#include <algorithm>
#include <fstream>
#include <iostream>

#include "core/fail.hpp"
#include "core/read_bytes.hpp"
#include "kit/check.hpp"
#include "kit/timing.hpp"
#include "platform/child_process.hpp"
#include "platform/own_program.hpp"
#include "skerry/devices.hpp"
#include "support/support.hpp"

namespace skerry::kit {
namespace {

namespace fs = std::filesystem;

constexpr const char* report_file = "gpu-kit-report.txt";
constexpr const char* usage = R"(usage: run TARGET [--quick | --check-only]

Checks Skerry's kernels on TARGET, which is cuda, opencl, cuda:1 or the like, and times them. It writes
gpu-kit-report.txt here, and ends with 0 if all checks pass.

  --quick       some of the cases, and a small picture for the times
  --check-only  all cases, with no times, sanitizer or report
)";

/// Shows each part as it comes, and keeps what it has if the driver ends the process.
class Report {
 public:
  explicit Report(bool kept) {
    if (kept) file_.open(report_file);
    if (kept && !file_) refuse("cannot write {} here; go to another folder", report_file);
  }
  void add(const std::string& text) {
    std::cout << text << '\n' << std::flush;
    file_ << text << '\n' << std::flush;
  }

 private:
  std::ofstream file_;
};

/// About `most` of the folder's files, evenly spread.
std::vector<fs::path> files_in(const fs::path& folder, std::size_t most) {
  std::vector<fs::path> all(fs::directory_iterator(folder), {});
  if (all.empty()) fail("{} is empty; make the kit again", folder.string());
  std::ranges::sort(all);
  std::vector<fs::path> files;
  for (std::size_t index = 0; index < all.size(); index += (all.size() / most) + 1) files.push_back(all[index]);
  return files;
}

/// Returns false if it found a fault.
bool sanitize(const fs::path& program, const Target& target, Report& report) {
  const test::ScratchFolder folder;
  const std::string log = folder / "log";
  const std::vector<std::string> command{"compute-sanitizer",   "--tool=memcheck",
                                         "--error-exitcode=9",  "--print-limit=10",
                                         "--show-backtrace=no", "--destroy-on-device-error=kernel",
                                         "--log-file=" + log,   program,
                                         target.name(),         "--check-only"};
  const ChildOutcome outcome = run_child(command);
  const bool not_found = outcome.start_error != 0;
  const std::string said = fs::exists(log) ? read_bytes(log) : "";
  if (not_found || said.find("not supported") != std::string::npos) {
    report.add("compute-sanitizer was not run: " + (not_found ? "it is not on the PATH." : "\n" + said));
    return true;
  }
  report.add(outcome.succeeded() ? "compute-sanitizer found nothing in all cases."
                                 : "FAILED under compute-sanitizer:\n" + said);
  return outcome.succeeded();
}

bool run(const Target& target, bool quick, bool check_only) {
  if (!target.is_device()) refuse("the kit is for a device; give cuda or opencl");
  check_target(target.name());
  const fs::path program = own_program();
  const fs::path kit = program.parent_path();
  Report report(!check_only);
  const std::vector<DeviceInfo> all = devices();
  report.add(fmt::format("Skerry on {}: {}\n", target.name(),
                         std::ranges::find(all, target.name(), &DeviceInfo::target)->name));

  const std::vector<fs::path> chains = files_in(kit / "chains", quick ? 3 : SIZE_MAX);
  std::vector<fs::path> cases = files_in(kit / "cases", quick ? 12 : SIZE_MAX);
  cases.insert(cases.end(), chains.begin(), chains.end());
  const auto [samples, failures] = check_cases(cases, target);
  for (const std::string& failure : failures) report.add(failure);
  report.add(failures.empty() ? fmt::format("All {} checks passed, on {} samples.", cases.size(), samples)
                              : fmt::format("{} of {} checks failed.", failures.size(), cases.size()));
  if (check_only) return failures.empty();

  const bool quiet = quick || target.api != Target::Api::cuda || sanitize(program, target, report);
  for (const Size size : quick ? std::vector<Size>{{320, 180}} : std::vector<Size>{{1920, 1080}, {3840, 2160}})
    report.add("\n" + time_chains(chains, {target, size, quick ? 0.02 : 0.1, kit / "peer.py"}));
  return failures.empty() && quiet;
}

}  // namespace
}  // namespace skerry::kit

int main(int count, char** arguments) {
  using namespace skerry;
  const std::string_view mode = count == 3 ? arguments[2] : "";
  if ((count != 2 && mode != "--quick" && mode != "--check-only") || arguments[1][0] == '-') {
    std::cerr << kit::usage;
    return 2;
  }
  try {
    return kit::run(Target::parse(arguments[1]), mode == "--quick", mode == "--check-only") ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "run: " << error.what() << '\n';
    return dynamic_cast<const UsageError*>(&error) != nullptr ? 2 : 1;
  }
}
