// Linux's binaries, read by elfutils.
#include <absl/container/flat_hash_map.h>
#include <absl/strings/escaping.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <map>
#include <utility>

#include "symbols/binary.hpp"

namespace tenure::symbols {
namespace {

const char* text_of(Dwarf_Die& die, unsigned attribute) {
  Dwarf_Attribute found;
  return dwarf_formstring(dwarf_attr_integrate(&die, attribute, &found));
}

Dwarf_Word number_of(Dwarf_Die& die, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&die, attribute, &found), &number);
  return number;
}

template <class Visit>
void for_each_child(Dwarf_Die& parent, Visit visit) {
  Dwarf_Die child;
  for (int more = dwarf_child(&parent, &child); more == 0; more = dwarf_siblingof(&child, &child)) {
    visit(child);
  }
}

// Finds a unit or a function by address.
class RangeIndex {
 public:
  void add(Dwarf_Die& die) {
    Dwarf_Addr base = 0;
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &begin, &end)) > 0;) {
      if (begin != 0 && begin < end) ranges_.try_emplace(end, begin, die);  // 0: discarded code
    }
  }

  Dwarf_Die* find(Dwarf_Addr address) {
    const auto range = ranges_.upper_bound(address);
    return range != ranges_.end() && range->second.first <= address ? &range->second.second
                                                                    : nullptr;
  }

 private:
  std::map<Dwarf_Addr, std::pair<Dwarf_Addr, Dwarf_Die>> ranges_;  // by their ends
};

class ElfBinary final : public Binary {
 public:
  explicit ElfBinary(const std::string& file)
      : session_(dwfl_begin(&kCallbacks), dwfl_end),
        module_(dwfl_report_elf(session_.get(), "", file.c_str(), -1, 0, true)) {
    dwfl_report_end(session_.get(), nullptr, nullptr);
  }

  bool is_open() const { return module_ != nullptr; }

 private:
  // Debug files are looked for on this machine only: the standard search would also ask a server.
  static constexpr Dwfl_Callbacks kCallbacks = {
      dwfl_build_id_find_elf, dwfl_build_id_find_debuginfo, dwfl_offline_section_address, nullptr};

  std::string build_id() const override {
    const unsigned char* bytes = nullptr;
    GElf_Addr address = 0;
    const int size = std::max(dwfl_module_build_id(module_, &bytes, &address), 0);
    return absl::BytesToHexString(
        {reinterpret_cast<const char*>(bytes), static_cast<size_t>(size)});
  }

  // clang writes no .debug_aranges, which libdw's own search needs.
  bool load_lines() override {
    Dwarf_Addr bias = 0;
    Dwarf* dwarf = dwfl_module_getdwarf(module_, &bias);
    Dwarf_CU* unit = nullptr;
    Dwarf_Die die;
    while (dwarf != nullptr &&
           dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0) {
      units_.add(die);
    }
    return dwarf != nullptr;
  }

  // Notes where a unit's functions are, and what each function, class and namespace is inside.
  void index_scope(Dwarf_Die& scope) {
    for_each_child(scope, [&](Dwarf_Die& child) {
      switch (dwarf_tag(&child)) {
        case DW_TAG_subprogram:
          functions_.add(child);
          [[fallthrough]];
        case DW_TAG_namespace:
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type:
        case DW_TAG_lexical_block:
          parents_[child.addr] = scope;
          index_scope(child);
          break;
        default:
          break;
      }
    });
  }

  void index_unit_of(Dwarf_Die& die) {
    Dwarf_Die unit;
    if (dwarf_diecu(&die, &unit, nullptr, nullptr) == nullptr) return;
    if (parents_.try_emplace(unit.addr, unit).second) index_scope(unit);
  }

  // For functions that have no mangled name.
  std::string qualified_name(Dwarf_Die die) {
    Dwarf_Attribute link;
    while (dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &link), &die) != nullptr ||
           dwarf_formref_die(dwarf_attr(&die, DW_AT_specification, &link), &die) != nullptr) {
    }
    index_unit_of(die);
    const auto parent = parents_.find(die.addr);
    if (parent == parents_.end() || parent->second.addr == die.addr) return "";
    std::string outer = qualified_name(parent->second);
    const char* name = dwarf_diename(&die);
    const int tag = dwarf_tag(&die);
    if (name == nullptr && (tag == DW_TAG_namespace || tag == DW_TAG_lexical_block)) return outer;
    return (outer.empty() ? "" : outer + "::") + (name != nullptr ? name : "{lambda}");
  }

  std::string function_name(Dwarf_Die& die, Dwarf_Addr address) {
    const char* mangled = text_of(die, DW_AT_linkage_name);
    if (mangled == nullptr) mangled = text_of(die, DW_AT_MIPS_linkage_name);
    std::string name = mangled != nullptr ? demangle(mangled) : "";
    if (name.empty() && dwarf_tag(&die) == DW_TAG_subprogram) name = symbol_at(address);
    // The demangler does not know every name: a lambda with template parameters defeats it.
    return name.empty() || name.starts_with("_Z") ? qualified_name(die) : name;
  }

  // libdwfl's search is linear.
  std::string symbol_at(Dwarf_Addr address) {
    if (!std::exchange(symbols_indexed_, true)) {
      for (int i = dwfl_module_getsymtab(module_); i-- > 0;) {
        GElf_Sym symbol;
        GElf_Addr begin = 0;
        const char* name =
            dwfl_module_getsym_info(module_, i, &symbol, &begin, nullptr, nullptr, nullptr);
        if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size != 0) {
          symbols_[begin + symbol.st_size] = {begin, name};
        }
      }
    }
    const auto symbol = symbols_.upper_bound(address);
    if (symbol == symbols_.end() || symbol->second.first > address) return "";
    return demangle(symbol->second.second);
  }

  // The calls inlined into a function that cover an address, outermost first.
  static void find_inlined(Dwarf_Die& scope, Dwarf_Addr address, std::vector<Dwarf_Die>& chain) {
    for_each_child(scope, [&](Dwarf_Die& child) {
      const int tag = dwarf_tag(&child);
      if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) return;
      if (dwarf_haspc(&child, address) != 1) return;
      if (tag == DW_TAG_inlined_subroutine) chain.push_back(child);
      find_inlined(child, address, chain);
    });
  }

  std::vector<Location> frames_at(std::uint64_t address) override {
    Dwarf_Die* unit = units_.find(address);
    if (unit != nullptr) {
      // With -gsplit-dwarf the lines are here, and the functions are in a file of their own.
      Dwarf_Die split{};
      dwarf_cu_info(unit->cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
      index_unit_of(split.addr != nullptr ? split : *unit);
    }
    Dwarf_Die* function = unit != nullptr ? functions_.find(address) : nullptr;
    std::vector<Dwarf_Die> chain;
    if (function != nullptr) {
      chain.push_back(*function);
      find_inlined(*function, address, chain);
    }

    std::vector<Location> frames;
    const auto add = [&](const std::string& name, const char* file, Dwarf_Word line) {
      frames.push_back(
          {name, "", file != nullptr ? file : "", static_cast<std::uint32_t>(line), "", 0});
    };
    Dwarf_Line* row = unit != nullptr ? dwarf_getsrc_die(unit, address) : nullptr;
    const char* file = dwarf_linesrc(row, nullptr, nullptr);
    int first_line = 0;
    dwarf_lineno(row, &first_line);
    auto line = static_cast<Dwarf_Word>(first_line);
    if (chain.empty()) add(symbol_at(address), file, line);
    for (; !chain.empty(); chain.pop_back()) {
      Dwarf_Die& die = chain.back();
      add(function_name(die, address), file, line);
      Dwarf_Files* files = nullptr;
      dwarf_getsrcfiles(unit, &files, nullptr);
      file = dwarf_filesrc(files, number_of(die, DW_AT_call_file), nullptr, nullptr);
      line = number_of(die, DW_AT_call_line);
    }
    return frames;
  }

  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_;
  RangeIndex units_;
  RangeIndex functions_;
  absl::flat_hash_map<void*, Dwarf_Die> parents_;  // a unit is its own
  bool symbols_indexed_ = false;
  std::map<Dwarf_Addr, std::pair<Dwarf_Addr, const char*>> symbols_;  // by their ends
};

}  // namespace

Opened open_elf(const std::string& file) {
  auto binary = std::make_unique<ElfBinary>(file);
  return binary->is_open() ? Opened{std::move(binary), ""} : Opened{nullptr, kUnreadable};
}

}  // namespace tenure::symbols
