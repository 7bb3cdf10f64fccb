// Built with debug on, and linked with pools that were built with it off.
#include "globals.hpp"

int main() { growing.create("in main"); }
