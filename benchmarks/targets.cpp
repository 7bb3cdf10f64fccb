// Runs the benchmarks in the working directory, and prints their times and how they meet their
// targets. The argument is a command that compiles with tenure's headers.
//
// Programs take turns for several rounds and each benchmark keeps its best, so that a disturbance
// falls on no one side of a ratio.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

namespace {

constexpr int kRounds = 5;

// By "program name", such as "release_O2 churn/pool/64/1000".
std::map<std::string, double> best;

void keep(const std::string& name, double value) {
  double& kept = best.try_emplace(name, value).first->second;
  kept = std::min(kept, value);
}

void run(const std::string& command) {
  if (std::system(command.c_str()) != 0) throw std::runtime_error("failed: " + command);
}

nlohmann::json results_of(const std::string& command) {
  run(command + " --benchmark_format=json >results.json");
  return nlohmann::json::parse(std::ifstream("results.json")).at("benchmarks");
}

// In nanoseconds of CPU time for each operation.
void time_operations(const std::string& program, const std::string& filter, int repetitions) {
  const std::string command = "./operations_" + program + " --benchmark_filter='" + filter +
                              "' --benchmark_repetitions=" + std::to_string(repetitions) +
                              " --benchmark_min_time=0.02 --benchmark_enable_random_interleaving";
  for (const auto& result : results_of(command)) {
    if (result.at("run_type") != "iteration") continue;
    keep(program + " " + result.at("name").get<std::string>(),
         1e9 / result.at("items_per_second").get<double>());
  }
}

void time_frames(const std::string& capture) {
  const auto results =
      results_of("TENURE_OPTIONS=checkpoint_seconds=0.2:capture=" + capture + " ./frames_debug_O2");
  keep("frames " + capture, results.at(0).at("longest_ms"));
}

void time_include(const std::string& compiler, const std::string& header,
                  const std::string& flags) {
  const auto began = std::chrono::steady_clock::now();
  run("echo '#include " + header + "' | " + compiler + flags + " -x c++ -c -o include.o -");
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - began;
  keep(header + flags, took.count());
}

void print_operations() {
  std::printf("\nNanoseconds for one operation, at -O2\n\n%-12s %6s %8s %9s %9s %9s %9s\n", "",
              "bytes", "objects", "floor", "new", "pool", "debug on");
  for (const std::string name : {"first_fill", "refill", "destroy", "churn", "lookup", "iterate"}) {
    for (const auto& [bytes, count] :
         {std::pair{8, 100'000}, {64, 1'000}, {64, 100'000}, {64, 1'000'000}, {512, 100'000}}) {
      const std::string sizes = "/" + std::to_string(bytes) + "/" + std::to_string(count);
      const auto time = [&](std::string program, const char* contender) {
        return best.at(program.append(" ").append(name).append(contender).append(sizes));
      };
      std::printf("%-12s %6d %8d %9.1f %9.1f %9.1f %9.1f\n", name.c_str(), bytes, count,
                  time("release_O2", "/floor"), time("release_O2", "/new"),
                  time("release_O2", "/pool"), time("debug_O2", "/pool"));
    }
  }
}

void print_target(const std::string& what, double time, double base, double result, double limit,
                  const char* unit) {
  std::printf("%-58s %7.1f %7.1f %7.2f%-3s %5.2f%-3s %s\n", what.c_str(), time, base, result, unit,
              limit, unit, result <= limit ? "met" : "MISSED");
}

void print_ratio(const std::string& what, const std::string& name, const std::string& base,
                 double limit) {
  print_target(what, best.at(name), best.at(base), best.at(name) / best.at(base), limit, "x");
}

void print_targets() {
  std::printf("\n%-58s %7s %7s %10s %8s\n\n", "Targets, with 100,000 objects of 64 bytes", "time",
              "base", "result", "at most");
  for (const auto& [level, limit] : {std::pair{"O2", 1.25}, {"O0", 2.0}}) {
    for (const std::string name : {"churn", "lookup"}) {
      const std::string prefix = std::string("release_") + level + " " + name;
      print_ratio(std::string("debug off, -") + level + ": " + name + " / floor",
                  prefix + "/pool/64/100000", prefix + "/floor/64/100000", limit);
    }
  }
  const auto print_cost = [](const std::string& what, const std::string& name, double limit) {
    print_ratio("debug on / off: " + what, "debug_O2 " + name, "release_O2 " + name, limit);
  };
  print_cost("churn 12 frames deep, 1 stack", "deep_churn/100000/1", 3);
  print_cost("churn 12 frames deep, 20 stacks", "deep_churn/100000/20", 3);
  print_cost("churn 12 frames deep, 2,048 stacks", "deep_churn/100000/2048", 3);
  print_cost("a lease", "lookup/pool/64/100000", 4);

  const double on = best.at("frames frames.tenure");
  const double off = best.at("frames off");
  print_target("longest frame, 1M objects: checkpoints - capture=off", on, off, on - off, 2, " ms");
  print_ratio("compiling pool.hpp / <vector>, debug off", "<tenure/pool.hpp>", "<vector>", 1.5);
  print_ratio("compiling pool.hpp / <vector>, debug on", "<tenure/pool.hpp> -DTENURE_DEBUG",
              "<vector>", 1.5);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) throw std::runtime_error("usage: bench_targets COMPILER_COMMAND");
  const std::string targeted = "^(churn|lookup)/(floor|pool)/64/100000$";
  for (int round = 1; round <= kRounds; ++round) {
    std::fprintf(stderr, "round %d of %d\n", round, kRounds);
    for (const char* program : {"release_O2", "debug_O2"}) {
      if (round % 2 == 0) time_operations(program, ".", 1);
      time_operations(program, targeted + "|^deep_churn", 4);
    }
    time_operations("release_O0", targeted, 4);
    time_frames("off");
    time_frames("frames.tenure");
    time_include(arguments[1], "<vector>", "");
    time_include(arguments[1], "<tenure/pool.hpp>", "");
    time_include(arguments[1], "<tenure/pool.hpp>", " -DTENURE_DEBUG");
  }
  print_operations();
  print_targets();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
