# shellcheck shell=bash
# The bugs that mutate.sh plants: a name, the target to find it with, a file, a text in it, and what
# replaces that text's first occurrence.

table=include/tenure/detail/slot_table.hpp
mutant 'no generation bump' release $table \
  'set(slot, next,' 'set(slot, generation,'
mutant 'wrap instead of retiring' release $table \
  'next == generations_.first' 'false'
mutant 'lookup reads one slot past the used ones' release $table \
  'index < used_ &&' 'words_ != nullptr && index <= used_ &&'
mutant 'lookup ignores the high bits of a generation' release $table \
  'static_cast<std::int64_t>(generation);' 'static_cast<std::int64_t>(generation & kGeneration);'
mutant 'growth loses the free slots' release $table \
  'roomy_count_ = from.roomy_count_;' ''
mutant 'a throwing constructor leaks its slot' release $table \
  $'} else {\n      make_spare(slot);' '} else {'
mutant 'iteration stops after 64 slots' release $table \
  'if (base_ >= last_) return false;' 'return false;'
mutant 'each(first, last) ignores first' release $table \
  ' & ~Group{0} << first % 64' ''
mutant 'generation 0, and so null, is issued' release $table \
  'generations_.count ? 1 :' 'generations_.count ? 0 :'
mutant 'every pool starts at one generation' release include/tenure/detail/generations.hpp \
  'static_cast<std::uint32_t>((start >> 32) * count >> 32)' '0'
mutant 'flush misses its own fence' release include/tenure/detail/fence_queue.hpp \
  'fence <= completed' 'fence < completed'
mutant 'the fence heap sifts to the wrong child' release include/tenure/detail/fence_queue.hpp \
  'heap[child + 1].precedes(heap[child])' 'false'
mutant 'growth leaves waiting objects behind' release include/tenure/detail/slot_array.hpp \
  '!= SlotState::vacant' '== SlotState::live'
mutant 'a throwing copy leaks the copies before it' release include/tenure/detail/slot_array.hpp \
  'reached = slot;' ''

pool=include/tenure/detail/array_pool.hpp
mutant 'max_size forgets running constructors' release $pool \
  'size() + core_.slots.counts().reserved >=' 'size() >='
mutant 'the index overflows its bits' release $pool \
  'smaller(slot_limit, kIndexLimit)' 'slot_limit'
mutant 'teardown forgets waiting objects' release $pool \
  'destruct_due(kAllFences, change) != 0' 'false'
mutant 'clear keeps what destructors create' release $pool \
  'while (!empty());' 'while (false);'
mutant 'create under a lease goes unreported' debug $pool \
  'Change change(observer_, core_, call, site, Grows);' 'Change change(observer_, core_, call, site);'
mutant 'flush destructs a leased object' debug $pool \
  'if (change.leased(entry.slot)) {' 'if (false) {'

mutant 'a lease count off by one' debug src/tracker/slot_memory.cpp \
  '--exposure.holders != 0' '--exposure.holders > 1'
mutant 'no poison after destroy' debug src/tracker/slot_memory.cpp \
  $'fill(slot);\n  sanitizers::poison(at(slot), storage_.stride);' 'fill(slot);'
mutant 'no poison after growth' debug src/tracker/slot_memory.cpp \
  'poison_ahead(used_);' 'poisoned_ = used_;'
mutant 'poison left on memory given back' debug src/tracker/slot_memory.cpp \
  $'::forget() {\n  unguard();' '::forget() { poisoned_ = 0;'
mutant 'each() leaves visited objects open' debug src/tracker/leases.cpp \
  'if (entry->slot != kNoSlot) pool.memory.close(entry->slot);' ''
mutant "leases beyond a thread's table are not found" debug src/tracker/leases.cpp \
  'if (test(*at->second)) return true;' ''
mutant 'a constructor does not count as a lease' debug src/tracker/changes.cpp \
  'running = Running::constructor;' ''
mutant 'the site of a destroy is lost' debug src/tracker/changes.cpp \
  'site_id(*thread, *site)' '0'
mutant "the census skips sites with one object" debug src/tracker/census.cpp \
  'if (stack.live != 0)' 'if (stack.live > 1)'
