#include "support/process.hpp"

#include <catch2/catch_message.hpp>
#include <catch2/catch_test_macros.hpp>
#include <chrono>
#include <fstream>
#include <sstream>
#include <thread>

namespace meshbake::test {

RunResult Process::output() const {
  return {0, readText(streams_ / "out"), readText(streams_ / "err")};
}

RunResult Process::wait() {
  const int exit_code = awaitExit();
  RunResult result = output();
  result.exit_code = exit_code;
  return result;
}

RunResult run(const std::vector<std::string>& words, const RunOptions& options) {
  RunResult result = Process(words, options).wait();
  std::string line = "$";
  for (const std::string& word : words) line += " " + word;
  UNSCOPED_INFO(line << "\n" << result.out.substr(0, 4000) << result.err.substr(0, 4000));
  return result;
}

std::string meshbakePath() {
  return textOf(std::filesystem::absolute(kIsWindows ? MESHBAKE_BINARY_DIR "/bin/meshbake.exe"
                                                     : MESHBAKE_BINARY_DIR "/bin/meshbake"));
}

RunResult runMeshbake(std::vector<std::string> arguments, const RunOptions& options) {
  arguments.insert(arguments.begin(), meshbakePath());
  return run(arguments, options);
}

void requireProgram(const std::string& name) {
  requireLinux(name);
  if (Process({"sh", "-c", "command -v \"$0\"", name}).wait().exit_code != 0) {
    reportMissing("the program " + name);
  }
}

bool eventually(const std::function<bool()>& condition) {
  for (int tries = 0; tries < 3000; ++tries) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

std::string readText(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace meshbake::test
