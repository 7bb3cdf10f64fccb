// When and where the capture is saved: in the background, at exit, and as the program dies.
#pragma once

#include "capture/format.hpp"

namespace tenure::detail::recorder {

// These three need the tracker's lock.
void on_start();
void on_frame();
void on_new_stack();

void on_fork();
// The program may or may not die of it.
void on_sanitizer_report();

// These two do nothing unless a capture is being recorded.
void save_now();
void save_last(capture::Ending ending);

}  // namespace tenure::detail::recorder
