#pragma once

// What concerns the whole process, and so is for a program to call, never for the library.

#include <cstdio>
#include <filesystem>

namespace meshbake::platform {

std::filesystem::path programPath();

/// Makes the standard streams carry bytes as they are, and a console read them as UTF-8.
void prepareStreams();

/// Whether the stream goes to a terminal that knows escape sequences.
bool isTerminal(FILE* stream);

/// If the terminal would vanish with the program, as it does when Explorer made it, this waits for
/// the user to read it.
void holdOwnTerminal();

/// Has `handler` called, on any thread or amid any code, when the user or the system asks the
/// program to stop. It is for the handler to bring endByInterrupt() about. Also makes a limit on
/// the size of files an error rather than a signal.
void onInterrupt(void (*handler)(int reason));

/// Ends as the interrupt would have ended a program without a handler.
void endByInterrupt(int reason);

/// Runs no destructors and flushes nothing.
[[noreturn]] void exitNow(int code);

}  // namespace meshbake::platform
