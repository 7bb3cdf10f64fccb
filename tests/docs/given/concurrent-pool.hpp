#include <string>

struct Job {
  void run();
  std::string kind;
};
void run_on_all_workers(auto work) { work(); }
