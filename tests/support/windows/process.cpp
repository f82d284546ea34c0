#include "support/process.hpp"

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <utility>

#include "platform/windows/win32.hpp"

namespace meshbake::test {
namespace {

/// As the C library takes a command line apart.
std::string quotedWord(const std::string& word) {
  std::string text = "\"";
  size_t backslashes = 0;
  for (const char letter : word) {
    if (letter == '"') text.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, '\\') + "\" ";
}

/// Sets or unsets each, and returns what would undo that.
std::vector<std::string> changeEnvironment(const std::vector<std::string>& variables) {
  std::vector<std::string> before;
  for (const std::string& variable : variables) {
    const std::string name = variable.substr(0, variable.find('='));
    const char* const old = std::getenv(name.c_str());
    before.push_back(old != nullptr ? name + '=' + old : name);
    _putenv((name == variable ? name + '=' : variable).c_str());
  }
  return before;
}

}  // namespace

Process::Process(const std::vector<std::string>& words, const RunOptions& options) {
  SECURITY_ATTRIBUTES inherited = {sizeof inherited, nullptr, TRUE};
  const auto open = [&](const std::filesystem::path& path) {
    return platform::Handle(CreateFileW(path.c_str(), GENERIC_READ | GENERIC_WRITE,
                                        platform::kShareAll, &inherited, OPEN_EXISTING, 0,
                                        nullptr));
  };
  const platform::Handle in = open("NUL");
  const platform::Handle out = open(streams_.write("out", ""));
  const platform::Handle err = open(streams_.write("err", ""));
  STARTUPINFOA start = {};
  start.cb = sizeof start;
  start.dwFlags = STARTF_USESTDHANDLES;
  start.hStdInput = in.get();
  start.hStdOutput = out.get();
  start.hStdError = err.get();
  std::string line;
  for (const std::string& word : words) line += quotedWord(word);
  const std::string folder = options.folder.string();
  const std::vector<std::string> before = changeEnvironment(options.environment);
  PROCESS_INFORMATION made = {};
  const BOOL has_started = CreateProcessA(nullptr, line.data(), nullptr, nullptr, TRUE,
                                          options.has_console ? CREATE_NO_WINDOW : 0, nullptr,
                                          folder.empty() ? nullptr : folder.c_str(), &start, &made);
  changeEnvironment(before);
  REQUIRE(has_started != 0);
  CloseHandle(made.hThread);
  handle_ = platform::Handle(made.hProcess);
  id_ = static_cast<int>(made.dwProcessId);
}

Process::~Process() {
  if (id_ == 0) return;
  TerminateProcess(handle_.get(), 1);
  WaitForSingleObject(handle_.get(), INFINITE);
}

// Ctrl-C goes to all who share a console, so this joins the process's own, deaf to it.
void Process::interrupt() const {
  FreeConsole();
  REQUIRE(AttachConsole(id_) != 0);
  SetConsoleCtrlHandler([](DWORD) -> BOOL { return TRUE; }, TRUE);
  REQUIRE(GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0) != 0);
}

int Process::awaitExit() {
  id_ = 0;
  WaitForSingleObject(handle_.get(), INFINITE);
  DWORD code = 0;
  GetExitCodeProcess(handle_.get(), &code);
  return static_cast<int>(code);
}

}  // namespace meshbake::test
