# shellcheck shell=bash
# The bugs that mutate.sh plants: a name, the target to find it with, a file, a text in it, and what
# replaces that text's first occurrence. BUG is true while that bug is switched on.

detail=include/tenure/detail
table=$detail/slot_table.hpp
mutant 'no generation bump' release $table \
  'word(next, SlotState::vacant);' 'word(BUG ? generation : next, SlotState::vacant);'
mutant 'wrap instead of retiring' release $table \
  'if (next == generations_.first)' 'if (!BUG && next == generations_.first)'
mutant 'lookup reads one slot past the used ones' release $table \
  'index < used_ && words_' 'index < used_ + (BUG && words_) && words_'
mutant 'lookup ignores the high bits of a generation' release $table \
  '<std::int64_t>(generation);' '<std::int64_t>(BUG ? generation & kGeneration : generation);'
mutant 'growth loses the free slots' release $table \
  'spare_ = from.spare_;' 'if (!BUG) spare_ = from.spare_;'
mutant 'a throwing constructor leaks its slot' release $table \
  $'} else {\n      make_spare(slot);' '} else if (!BUG) { make_spare(slot);'
mutant 'iteration stops after 64 slots' release $table \
  'if (base_ >= last_)' 'if (BUG || base_ >= last_)'
mutant 'each(first, last) ignores first' release $table \
  '<< first % 64' '<< (BUG ? 0 : first % 64)'
mutant 'generation 0, and so null, is issued' release $table \
  'next = 1;' 'next = !BUG;'
mutant 'shrink_to_fit forgets generations' release $table \
  'used_once_ = known();' 'if (!BUG) used_once_ = known();'
mutant 'create_at revives a dead handle' release $table \
  'rank >= owners(index)' '(BUG || rank >= owners(index))'
mutant 'every pool starts at one generation' release $detail/generations.hpp \
  '(start >> 32) * count' '(BUG ? 0 : start >> 32) * count'
mutant 'flush misses its own fence' release $detail/fence_queue.hpp \
  'fence <= completed' 'fence + BUG <= completed'
mutant 'the fence heap sifts to the wrong child' release $detail/fence_queue.hpp \
  'child + 1 < size_' '!BUG && child + 1 < size_'
mutant 'growth leaves waiting objects behind' release $detail/layouts/slot_array.hpp \
  'construct(slot, static_cast<Source' \
  'if (!BUG || slots.state(slot) == SlotState::live) construct(slot, static_cast<Source'
mutant 'a throwing copy leaks the copies before it' release $detail/layouts/slot_array.hpp \
  'reached = slot;' 'if (!BUG) reached = slot;'
mutant 'max_size forgets running constructors' release $table \
  'counts_.live + counts_.promised' 'counts_.live + (BUG ? counts_.reserved : counts_.promised)'
mutant 'the index overflows its bits' release $detail/pool_queries.hpp \
  'smaller(slot_limit, kIndexLimit)' 'smaller(slot_limit, BUG ? kNoSlot : kIndexLimit)'

pool=$detail/basic_pool.hpp
mutant 'teardown forgets waiting objects' release $pool \
  'destruct_due(kAllFences, change) != 0' '!BUG && destruct_due(kAllFences, change) != 0'
mutant 'clear keeps what destructors create' release $pool \
  'while (!this->empty() ||' 'while ((!BUG && !this->empty()) ||'
mutant 'create under a lease goes unreported' debug $pool \
  'call, site, Layout::kMoves' 'call, site, !BUG && Layout::kMoves'
mutant 'flush destructs a leased object' debug $pool \
  'if (change.leased(entry.slot)) {' 'if (!BUG && change.leased(entry.slot)) {'

mutant 'a moved object keeps its old place' release $detail/layouts/packed_columns.hpp \
  'place_of(mover.slot) = hole;' 'if (!BUG) place_of(mover.slot) = hole;'
mutant 'each() skips the object that fills a hole' release $detail/layouts/packed_columns.hpp \
  '--place_;' 'place_ -= !BUG;'
mutant 'a packed pool keeps no place for allocated handles' release $detail/pool_memory.hpp \
  'objects_.size() + core_.slots.counts().reserved' \
  'objects_.size() + (BUG ? 0 : core_.slots.counts().reserved)'
mutant 'a slot is reused while it has Refs' release $detail/layouts/counted_chunks.hpp \
  'if (flag(slot, RefCounts::kHusk))' 'if (!BUG && flag(slot, RefCounts::kHusk))'
mutant 'collect destroys a revived object' release $detail/layouts/ref_counts.hpp \
  'left < kOne) {' 'left < kOne || BUG) { if (left == kOne) return {batch_group_->first + at, 0};'
mutant 'destroy_later frees no room under max_size' release include/tenure/concurrent_pool.hpp \
  $'--lanes().admitted;\n    turn' 'lanes().admitted -= !BUG; turn'
mutant 'HandleMap answers for another owner' release include/tenure/handle_map.hpp \
  'if (cells_[index].key == handle)' 'if (BUG ? cells_[index].key != H() : cells_[index].key == handle)'
mutant 'a load forgets the slot freed last' release $detail/saved_slots.hpp \
  'table.spare_ = spare_;' 'if (!BUG) table.spare_ = spare_;'
mutant 'a load trusts the slot freed last' load $detail/saved_slots.hpp \
  'spare_ != kNoSlot && !is_free(spare_)' '!BUG && spare_ != kNoSlot && !is_free(spare_)'

tracker=src/tracker
mutant 'a lease count off by one' debug $tracker/slot_memory.cpp \
  'exposure.holders != 0' 'exposure.holders > BUG'
mutant 'no poison after destroy' debug $tracker/slot_memory.cpp \
  'hide(exposure, place, false);' 'if (!BUG) hide(exposure, place, false);'
mutant 'no poison after growth' debug $tracker/slot_memory.cpp \
  'if (is_occupied(place, core))' 'if (BUG) return; if (is_occupied(place, core))'
mutant 'poison left on memory given back' debug $tracker/guarded_array.cpp \
  $'::detach() {\n  unpoison_all();' '::detach() { if (!BUG) unpoison_all();'
mutant 'each() leaves visited objects open' debug $tracker/leases.cpp \
  'if (pool->memory.poisons()) hold_open' \
  'if (pool->memory.poisons() && !(BUG && entry->call == Call::each)) hold_open'
mutant "leases beyond a thread's table are not found" debug $tracker/leases.cpp \
  'if (test(*at->second))' 'if (!BUG && test(*at->second))'
mutant 'a constructor does not count as a lease' debug $tracker/changes.cpp \
  'running = Running::constructor;' 'if (!BUG) running = Running::constructor;'
mutant 'a span does not hold up destroy' debug $tracker/changes.cpp \
  'return entry.call != Call::each ||' \
  'if (BUG && entry.call == Call::span) return false; return entry.call != Call::each ||'
mutant 'the site of a destroy is lost' debug $tracker/changes.cpp \
  'site_id(*thread, *site)' 'BUG ? 0 : site_id(*thread, *site)'
mutant "the census skips sites with one object" debug $tracker/census.cpp \
  'if (stack.live != 0)' 'if (stack.live > BUG)'
