#include "support/sandbox.hpp"

#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace tenure::test {

namespace fs = std::filesystem;

Sandbox::Sandbox() {
  std::string name = fs::temp_directory_path() / "tenure-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  directory_ = name;
  fs::create_directory(path(""));
}

Sandbox::~Sandbox() { fs::remove_all(directory_); }

Outcome Sandbox::run(const std::string& command) const {
  const std::string line =
      "cd " + shell_word(path("")) + " && PATH=" + shell_word(LEAKREPORT_DIR) +
      ":$PATH && unset TENURE_OPTIONS && ulimit -c 0 && exec >../out 2>../err" +
      " </dev/null && { " + command + "\n}";
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read("../out"),
          read("../err")};
}

std::string Sandbox::read(const std::string& name) const {
  std::ostringstream bytes;
  bytes << std::ifstream(path(name), std::ios::binary).rdbuf();
  return bytes.str();
}

void Sandbox::write(const std::string& name, const std::string& bytes) const {
  std::ofstream(path(name), std::ios::binary) << bytes;
}

std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

int marked_line(const fs::path& source, const std::string& marker) {
  std::ifstream file(source);
  int number = 1;
  for (std::string line; std::getline(file, line); ++number) {
    if (line.ends_with("// " + marker)) return number;
  }
  throw std::runtime_error("no line of " + source.string() + " ends with // " + marker);
}

std::string marked_place(const fs::path& source, const std::string& marker) {
  return source.filename().string() + ":" + std::to_string(marked_line(source, marker));
}

}  // namespace tenure::test
