#include <string_view>

struct Log {
  void error(std::string_view kind, std::string_view message);
};
extern Log log;
