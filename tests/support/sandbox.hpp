// Running whole programs from a test.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>

namespace tenure::test {

struct Outcome {
  int status;  // as a shell has it: the exit code, or 128 plus the signal
  std::string out;
  std::string err;
};

// Gives each test an empty directory of its own.
class Sandbox : public testing::Test {
 protected:
  Sandbox();
  ~Sandbox() override;

  // Runs a line of shell in the directory, with leakreport on the PATH.
  Outcome run(const std::string& command) const;

  std::filesystem::path path(const std::string& name) const { return directory_ / "work" / name; }
  std::string read(const std::string& name) const;
  void write(const std::string& name, const std::string& bytes) const;

 private:
  std::filesystem::path directory_;
};

// One word for the shell.
std::string shell_word(const std::string& text);

// The number of the one line of a source file that ends with the comment `// <marker>`.
int marked_line(const std::filesystem::path& source, const std::string& marker);
// The same as "name.cpp:number".
std::string marked_place(const std::filesystem::path& source, const std::string& marker);

}  // namespace tenure::test
