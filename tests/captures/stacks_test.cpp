// From a capture's return addresses to functions and lines.
#include <set>

#include "fixture.hpp"
#include "symbols/symbolizer.hpp"

namespace tenure::test {
namespace {

using capture::Capture;
using symbols::Location;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

class Stacks : public Captures {
 protected:
  void record(const std::string& command) {
    ASSERT_EQ(run("TENURE_OPTIONS=capture=run.tenure " + command).status, 0);
    capture_ = load();
  }

  const capture::Stack& stack_of(std::size_t object) const {
    return capture_.stacks[capture_.objects.at(object).stack];
  }

  std::vector<Location> resolve(const capture::Stack& stack) {
    std::vector<Location> frames;
    for (const capture::Frame frame : stack.frames) {
      const capture::Module& module = capture_.modules[capture::module_of(frame)];
      symbolizer_.append({module.path, module.build_id}, capture::offset_of(frame), frames);
    }
    symbols::keep_users_frames(frames);
    symbols::collapse_recursion(frames);
    return frames;
  }

  // The different stacks of the objects with this label, as lines of "function file:line".
  std::set<std::string> stacks(const std::string& label) {
    std::set<std::string> found;
    for (const capture::Object& object : capture_.objects) {
      if (capture_.notes[object.note].label != label) continue;
      std::string text;
      for (const Location& frame : resolve(capture_.stacks[object.stack])) {
        text += frame.name + " " + std::filesystem::path(frame.place()).filename().string() + "\n";
      }
      found.insert(text);
    }
    return found;
  }

  std::string problem(const capture::Stack& stack) {
    const capture::Module& module = capture_.modules[capture::module_of(stack.frames.at(0))];
    return symbolizer_.problem({module.path, module.build_id});
  }

  const Capture& capture() const { return capture_; }

 private:
  Capture capture_;
  symbols::Symbolizer symbolizer_;
};

std::string frame(const std::string& function, const std::string& marker) {
  return function + " " + marked_place(SOURCES "/stacks.cpp", marker) + "\n";
}

auto at_line(const std::string& marker) {
  return Field(&Location::line, marked_line(SOURCES "/stacks.cpp", marker));
}

class Builds : public Stacks, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(Stacks, Builds, testing::Values("O0", "O2", "no_pie", "split"),
                         [](const auto& build) { return build.param; });

TEST_P(Builds, EveryKindOfFunctionHasItsNameAndLine) {
  record(shell_word(PROGRAMS "/stacks_" + GetParam()));
  const std::string make = frame("make", "make");
  for (const auto& [label, function] : {std::pair{"hidden", "game::Hidden::spawn"},
                                        {"template", "game::Spawner::spawn"},
                                        {"operator", "game::Spawner::operator<<"},
                                        {"recursion", "game::descend"}}) {
    EXPECT_THAT(stacks(label), ElementsAre(make + frame(function, label) +
                                           frame("main", std::string("main: ") + label)));
  }
  EXPECT_THAT(stacks("lambda"), ElementsAre(make + frame("game::with_lambda::(lambda)", "lambda") +
                                            frame("game::with_lambda", "lambda: call") +
                                            frame("main", "main: lambda")));
  EXPECT_THAT(stacks("pack"),
              ElementsAre(testing::HasSubstr("game::with_template_lambda::(lambda)")));
  EXPECT_THAT(stacks("thread"), ElementsAre(make + frame("game::in_thread", "thread")));
  EXPECT_THAT(stacks("fiber"), ElementsAre(make + frame("game::in_fiber", "fiber") +
                                           frame("game::fiber_main", "fiber: main")));
  ASSERT_FALSE(stacks("junk").empty());
  EXPECT_THAT(stacks("junk"), Each(testing::StartsWith(make + frame("game::in_callback", "junk"))));
}

// Its inlined functions have no namespace, by which to tell tenure's from the program's.
TEST_F(Stacks, ABuildWithLineTablesAloneShowsOnlyTheProgramsFrames) {
  record(shell_word(PROGRAMS "/stacks_lines_only"));
  EXPECT_THAT(resolve(stack_of(0)),
              ElementsAre(at_line("make"), at_line("hidden"), at_line("main: hidden")));
}

TEST_F(Stacks, ValgrindIsSilentOnFibersAndCodeWithoutFramePointers) {
  const Outcome outcome =
      run("valgrind -q --error-exitcode=9 " + shell_word(PROGRAMS "/stacks_no_pie"));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(Stacks, ARebuiltBinaryGivesNoSymbols) {
  std::filesystem::copy(PROGRAMS "/stacks_O0", path("program"));
  record("./program");
  run("cp " + shell_word(PROGRAMS "/stacks_O2") + " program");
  EXPECT_EQ(problem(stack_of(0)), "has been rebuilt since");
  ASSERT_FALSE(resolve(stack_of(0)).empty());
  EXPECT_THAT(resolve(stack_of(0)), Each(Field(&Location::function, "")));
  EXPECT_THAT(resolve(stack_of(0))[0].place(), HasSubstr("program+0x"));
  EXPECT_EQ(capture().sites[stack_of(0).site].function, "make");
}

TEST_F(Stacks, AStrippedBinaryGivesNoSymbols) {
  run("strip -o program " + shell_word(PROGRAMS "/stacks_O0"));
  record("./program");
  EXPECT_THAT(problem(stack_of(0)), HasSubstr("has no debug information"));
  ASSERT_FALSE(resolve(stack_of(0)).empty());
  EXPECT_THAT(resolve(stack_of(0)), Each(Field(&Location::function, "")));
}

TEST_F(Stacks, SymbolsMayBeKeptBesideAStrippedBinary) {
  const std::string built = shell_word(PROGRAMS "/stacks_O0");
  run("strip -o program " + built + "; strip --only-keep-debug -o program.debug " + built);
  record("./program");
  EXPECT_THAT(stacks("thread"),
              ElementsAre(frame("make", "make") + frame("game::in_thread", "thread")));
}

TEST_F(Stacks, PluginsAreRememberedAfterTheyAreUnloaded) {
  run("cp " + shell_word(PROGRAMS) + "/lib*.so .");
  record(kGame + " loads_plugins ./libcat.so ./libdog.so ./libcat.so");
  std::size_t object = 0;
  for (const std::string function : {"spawn_cat", "spawn_dog", "spawn_cat"}) {
    const capture::Stack& stack = stack_of(object++);
    EXPECT_EQ(capture().sites[stack.site].function, function);
    EXPECT_THAT(capture().sites[stack.site].file, testing::EndsWith("plugin.cpp"));
    EXPECT_EQ(resolve(stack).at(0).name, function);
    EXPECT_EQ(resolve(stack).at(0).line, marked_line(SOURCES "/plugin.cpp", "plugin"));
  }
}

TEST_F(Stacks, APluginWithDebugOffStopsTheProgramAsItIsLoaded) {
  EXPECT_THAT(launch("loads_plugins " + shell_word(PROGRAMS "/libdebug_off.so")).err,
              HasSubstr("compiled with TENURE_DEBUG and some without it"));
}

TEST(PlainName, IsTheSameForAllCompilersAndInstantiations) {
  const std::pair<const char*, const char*> names[] = {
      {"Hud::draw(int) const &", "Hud::draw"},
      {"std::map<int, long> (anonymous namespace)::load<int>(char const*)", "load"},
      {"name[abi:cxx11](int)", "name"},
      {"bool operator< <int>(Box<int>, Box<int>)", "operator<"},
      {"Box::operator()(int)", "Box::operator()"},
      {"Box::operator bool() const", "Box::operator bool"},
      {"Box::operator new(unsigned long)", "Box::operator new"},
      {"void spawn<((1)>(2))>()", "spawn"},
      {"run_operator(int)", "run_operator"},
      {"int construct<int>(char const*)", "construct"},
      {"run()::{lambda(int)#2}::operator()(int) const", "run::(lambda)"},
      {"auto run()::$_0::operator()<int>(int) const", "run::(lambda)"},
      {"run()::'lambda'(int)::operator()(int) const", "run::(lambda)"},
      {"$_0::operator()() const", "(lambda)"},
      {"{lambda()#1}::operator()() const", "(lambda)"}};
  for (const auto& [function, name] : names) EXPECT_EQ(symbols::plain_name(function), name);
}

}  // namespace
}  // namespace tenure::test
