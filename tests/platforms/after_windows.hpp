// What a Windows program has defined by the time it includes tenure. MinGW's standard library turns
// some of these macros off and Microsoft's does not, so they are all defined here once more.
#include <windows.h>

#undef min
#undef max
#undef near
#undef far
#undef small
#undef interface
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define near
#define far
#define small char
#define interface struct
