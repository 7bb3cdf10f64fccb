// Stacks and loaded code on Linux.
#include <link.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "platform/os.hpp"
#include "platform/sanitizers.hpp"

namespace tenure::os {
namespace {

constexpr std::uintptr_t kPage = 4096;  // or a part of one
constexpr std::uintptr_t kLargestFrame = 1 << 20;
constexpr std::uintptr_t kWord = sizeof(void*);

bool readable(std::uintptr_t address) {
  // Requeueing no waiters does nothing but read the word.
  const sanitizers::Unreported unreported;
  const int saved = errno;
  int other = 0;
  const long result =
      syscall(SYS_futex, address & ~std::uintptr_t{3}, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &other, 0);
  const bool was_read = result == 0 || errno == EAGAIN;
  errno = saved;
  return was_read;
}

// Code with no frame pointer leaves anything at all in the chain. A fiber's stack is none that we
// know, so each of its pages is tested.
bool may_follow(Range chained, std::uintptr_t at, std::uintptr_t caller) {
  if (caller <= at || caller % kWord != 0) return false;
  if (chained.contains(at)) return chained.contains(caller) && chained.contains(caller + kWord);
  const auto is_there = [&](std::uintptr_t word) {
    return word / kPage == at / kPage || readable(word);
  };
  return caller - at < kLargestFrame && is_there(caller) &&
         ((caller + kWord) % kPage != 0 || is_there(caller + kWord));
}

// Code built with -mbranch-protection signs its return addresses in their top bits.
std::uintptr_t without_signature(std::uintptr_t address) {
#if defined(__aarch64__)
  __asm__("mov x30, %0; hint #7 /* xpaclri */; mov %0, x30" : "+r"(address) : : "x30");
#endif
  return address;
}

std::string build_id_in(const char* notes, std::size_t bytes, std::size_t alignment) {
  const auto padded = [&](std::size_t n) { return (n + alignment - 1) / alignment * alignment; };
  for (std::size_t at = 0; at + sizeof(ElfW(Nhdr)) <= bytes;) {
    const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
    const char* name = notes + at + sizeof *note;
    const std::size_t description = padded(at + sizeof *note + note->n_namesz);
    at = padded(description + note->n_descsz);
    if (at <= bytes && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
        std::memcmp(name, "GNU", 4) == 0) {
      return {notes + description, note->n_descsz};
    }
  }
  return {};
}

Module describe(const dl_phdr_info& info) {
  Module module{info.dlpi_name, {}, {UINTPTR_MAX, 0}, info.dlpi_addr};
  for (const auto& segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
    const std::uintptr_t begin = info.dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0) {
      module.code.begin = std::min(module.code.begin, begin);
      module.code.end = std::max<std::uintptr_t>(module.code.end, begin + segment.p_memsz);
    } else if (segment.p_type == PT_NOTE && module.build_id.empty()) {
      module.build_id = build_id_in(reinterpret_cast<const char*>(begin), segment.p_memsz,
                                    segment.p_align == 8 ? 8 : 4);
    }
  }
  return module;
}

// The kernel knows a mapped file's full path, whatever has become of the working directory.
std::string path_of(const Module& module) {
  if (module.path.empty()) return program_path();
  if (module.path.front() == '/') return module.path;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/map_files", error)) {
    const std::string name = entry.path().filename();
    if (std::stoull(name.substr(name.find('-') + 1), nullptr, 16) > module.code.begin &&
        std::stoull(name, nullptr, 16) <= module.code.begin) {
      return std::filesystem::read_symlink(entry, error);
    }
  }
  return module.path;
}

}  // namespace

Range chained_stack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* base = nullptr;
  std::size_t bytes = 0;
  pthread_attr_getstack(&attributes, &base, &bytes);
  pthread_attr_destroy(&attributes);
  const auto end = reinterpret_cast<std::uintptr_t>(base) + bytes;
  // With no stack limit the main thread's range reaches down to the heap, where fibers live.
  return {end - std::min<std::size_t>(bytes, 256 << 20), end};
}

void walk_stack(Range chained, const void* frame, absl::FunctionRef<void(std::uintptr_t)> visit) {
  for (auto at = reinterpret_cast<std::uintptr_t>(frame);;) {
    const std::uintptr_t caller = sanitizers::read_unchecked(at);
    visit(without_signature(sanitizers::read_unchecked(at + kWord)));
    if (!may_follow(chained, at, caller)) return;
    at = caller;
  }
}

std::vector<Module> loaded_modules() {
  std::vector<Module> modules;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* list) {
        static_cast<std::vector<Module>*>(list)->push_back(describe(*info));
        return 0;
      },
      &modules);
  std::erase_if(modules, [](const Module& module) { return module.code.end == 0; });
  for (Module& module : modules) module.path = path_of(module);
  return modules;
}

ModuleCounts module_counts() {
  ModuleCounts counts;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* result) {
        *static_cast<ModuleCounts*>(result) = {info->dlpi_adds, info->dlpi_subs};
        return 1;
      },
      &counts);
  return counts;
}

}  // namespace tenure::os
