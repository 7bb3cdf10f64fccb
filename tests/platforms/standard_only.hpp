// Makes clang a compiler that tenure has never heard of. The standard headers must come first.
#undef __GNUC__
#undef __clang__
#undef __ELF__
#undef __linux__
#pragma GCC poison __attribute__ __attribute __declspec __asm__ asm __typeof__ __extension__
#pragma GCC poison __int128 __restrict __restrict__ __PRETTY_FUNCTION__ __FUNCTION__ gnu clang
