#pragma once

#include <algorithm>

#include "capture/reader.hpp"
#include "support/sandbox.hpp"

namespace tenure::test {

class Captures : public Sandbox {
 protected:
  static inline const std::string kGame = shell_word(PROGRAMS "/game");

  // Runs one of the small programs, by default with its capture in run.tenure.
  Outcome launch(const std::string& program,
                 const std::string& options = "capture=run.tenure") const {
    return run("TENURE_OPTIONS=" + shell_word(options) + " exec " + kGame + " " + program);
  }

  capture::Capture load(const std::string& name = "run.tenure") const {
    return capture::read(path(name));
  }

  // Every file in the test's directory and below.
  std::vector<std::string> files() const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path(""))) {
      if (!entry.is_directory()) names.push_back(entry.path().lexically_relative(path("")));
    }
    return names;
  }
};

}  // namespace tenure::test
