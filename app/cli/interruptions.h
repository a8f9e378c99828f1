#pragma once

#include <stop_token>
#include <thread>

namespace voxkiln {

/// Takes charge of Ctrl+C and its kin while the returned thread lives. Call it before any other thread
/// starts. They end the program at once, as usual, until a job asks to be told of them.
std::jthread watchInterruptions();
/// From now on an interruption only stops this token.
std::stop_token stopOnInterruption();

}  // namespace voxkiln
