// Correct programs that press ConcurrentPool and Ref hard from many threads. Built in both modes.
#include <atomic>
#include <barrier>
#include <functional>
#include <random>

#include "objects.hpp"
#include "support/programs.hpp"
#include "tenure/concurrent_pool.hpp"
#include "tenure/shared_pool.hpp"
#include "tenure/timeline.hpp"

namespace {

// Relaxed, so that the test itself orders nothing that the pools should.
constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr int kThreads = 4;

std::atomic<int> population = 0;

struct Job {
  Job() { population.fetch_add(1, kRelaxed); }
  ~Job() {
    check();
    *payload = 0;
    for (volatile int& count : visits) count = 0;
    population.fetch_sub(1, kRelaxed);
  }
  void check() const { REQUIRE(*payload == 7); }

  std::unique_ptr<int> payload = std::make_unique<int>(7);
  tenure::Ref<Job> parent;
  int visits[kThreads] = {};  // by each thread
};
using JobHandle = tenure::Handle<Job>;
using JobRef = tenure::Ref<Job>;

void let_others_run(std::mt19937& random) {
  if (random() % 64 == 0) std::this_thread::yield();
}

void churn(tenure::ConcurrentPool<Job>& jobs) {
  std::atomic<JobHandle> board[32] = {};
  std::barrier sync(kThreads, [&]() noexcept {
    jobs.flush();
    REQUIRE(jobs.size() == static_cast<std::size_t>(population));
    tenure::frame();
  });
  on_threads(kThreads, [&](int id) {
    std::mt19937 random(static_cast<unsigned>(id));
    for (int step = 1; step <= 4000; ++step) {
      const JobHandle made = jobs.try_create();
      jobs.describe(made, "job");
      jobs.destroy_later(board[random() % 32].exchange(made, kRelaxed));
      if (const auto job = jobs.try_lease(board[random() % 32].load(kRelaxed))) job->check();
      if (const Job* job = jobs.get(board[random() % 32].load(kRelaxed))) job->check();
      if (step % 50 == 0) {
        for (auto [handle, job] : jobs.each()) job.check();
        REQUIRE(jobs.size() <= jobs.capacity());
      }
      if (step % 100 == 0) sync.arrive_and_wait();
      let_others_run(random);
    }
  });
}

PROGRAM(concurrent_churn) {
  for (const auto& [slots, max_size] : {std::pair(4096U, 4096U), {200, 200}, {4096, 20}}) {
    tenure::ConcurrentPool<Job> jobs{"jobs", slots, {.max_size = max_size}};
    churn(jobs);
  }
  REQUIRE(population == 0);
}

PROGRAM(lookups_during_flush) {
  tenure::ConcurrentPool<Job> jobs{"jobs", 4096};
  const JobHandle lasting = jobs.create();
  std::atomic<JobHandle> passing;
  std::atomic<bool> done = false;
  on_threads(2, [&](int id) {
    while (id == 0 && !done.load(kRelaxed)) {
      jobs.lease(lasting)->check();
      jobs.contains(passing.load(kRelaxed));
      std::this_thread::yield();
    }
    for (int i = 0; id == 1 && i < 3000; ++i) {
      passing.store(jobs.create(), kRelaxed);
      jobs.destroy_later(passing.load(kRelaxed));
      if (i % 100 == 0) jobs.flush();
      if (i % 100 == 0) std::this_thread::yield();
    }
    done.store(true, kRelaxed);
  });
}

// Copies and drops its Refs until none is left.
void shuffle_refs(std::vector<JobRef> refs, int id, bool may_use) {
  std::mt19937 random(static_cast<unsigned>(id));
  while (!refs.empty()) {
    const JobRef copy = refs[random() % refs.size()];
    if (may_use) {
      copy->check();
      ++copy->visits[id];
    }
    if (random() % 2 == 0 && copy.handle()) refs[random() % refs.size()] = copy;
    if (random() % 4 == 0) refs.pop_back();
    let_others_run(random);
  }
}

std::vector<std::jthread> share_out(tenure::SharedPool<Job>& jobs, bool may_use) {
  std::vector<JobRef> refs(300);
  for (std::size_t i = 0; i < refs.size(); ++i) {
    refs[i] = jobs.create();
    if (i != 0) refs[i]->parent = refs[i / 2];
  }
  std::vector<std::jthread> holders(kThreads);
  for (int id = 0; std::jthread & holder : holders) {
    holder = std::jthread(shuffle_refs, refs, id++, may_use);
  }
  return holders;
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& job) {
  on_threads(2, [&](int id) {
    for (auto i = static_cast<std::size_t>(id); i < count; i += 2) job(i);
  });
}

PROGRAM(refs_while_the_pool_grows_and_collects) {
  for (int round = 0; round < 6; ++round) {
    tenure::SharedPool<Job> jobs{"jobs"};
    const auto holders = share_out(jobs, true);
    for (int step = 0; !jobs.empty(); ++step) {
      for (int i = 0; step < 20 && i < 150; ++i) jobs.create();
      jobs.stats();
      round % 2 == 0 ? jobs.collect({.max_objects = 100})
                     : jobs.collect({.max_objects = 100}, parallel_for);
      tenure::frame();
      std::this_thread::yield();
    }
    REQUIRE(population == 0);
  }
}

PROGRAM(refs_while_the_pool_destroys_and_dies) {
  for (int round = 0; round < 20; ++round) {
    auto jobs = std::make_unique<tenure::SharedPool<Job>>("jobs");
    const auto holders = share_out(*jobs, false);
    tenure::frame();
    for (const JobHandle handle : jobs->handles()) {
      if (round % 2 == 0) break;
      if (handle.index() % 3 != 0) jobs->destroy(handle);
      if (handle.index() % 50 == 0) jobs->shrink_to_fit();
      if (handle.index() % 20 == 0) std::this_thread::yield();
      jobs->create();
    }
    jobs.reset();
    REQUIRE(population == 0);
  }
}

PROGRAM(threads_revive_one_object) {
  tenure::SharedPool<Job> jobs{"jobs"};
  const JobHandle weak = jobs.create().handle();
  on_threads(kThreads, [&](int id) {
    for (int i = 0; i < 3000; ++i) ++jobs.lock(weak)->visits[id];
  });
  REQUIRE(jobs.pending(weak) && jobs.collect() == 1);
}

}  // namespace
