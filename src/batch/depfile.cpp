#include "batch/depfile.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <set>

namespace meshbake {
namespace {

std::string escaped(std::string_view path) {
  std::string text;
  size_t backslashes = 0;
  for (const char letter : path) {
    if (static_cast<unsigned char>(letter) < ' ' || letter == ';' || letter == '|') {
      throw Error(
          ErrorKind::kInputOutput,
          fmt::format("{}: a depfile cannot name a file with '{}'; rename it", path, letter));
    }
    if (letter == ' ') text.append(backslashes, '\\');
    if (letter == ' ' || letter == '#' || letter == ':') text += '\\';
    if (letter == '$') text += '$';
    text += letter;
    backslashes = letter == '\\' ? backslashes + 1 : 0;
  }
  return text;
}

std::vector<std::string> prerequisites(const Job& job, const Outcome& outcome) {
  std::vector<std::string> paths;
  for (const StampedFile& file : outcome.files) {
    std::filesystem::path path = file.path;
    while (path.has_relative_path() && !stampOf(path.c_str()).exists()) path = path.parent_path();
    paths.push_back(path.empty() ? "." : path);
  }
  if (!job.settings->file.empty()) paths.push_back(job.settings->file);
  return paths;
}

}  // namespace

void writeDepfile(const std::string& path, std::span<const Job> jobs,
                  std::span<const Outcome> outcomes) {
  std::vector<std::vector<std::string>> needs(jobs.size());
  std::string text;
  std::set<std::string> all;
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (!outcomes[i].succeeded()) continue;
    needs[i] = prerequisites(jobs[i], outcomes[i]);
    text += escaped(jobs[i].output) + ':';
    for (const std::string& need : needs[i]) text += " \\\n  " + *all.insert(escaped(need)).first;
    text += '\n';
  }
  // After a failure the old rules still say when to try again.
  if (text.empty()) return;
  // Empty rules, so that Make goes on when a file is deleted.
  for (const std::string& need : all) text += need + ":\n";
  updateFile(path, asBytes(text));

  for (size_t i = 0; i < jobs.size(); ++i) {
    const char* output = jobs[i].output.c_str();
    for (const std::string& need : needs[i]) {
      if (stampOf(need.c_str()).modified > stampOf(output).modified) {
        utimensat(AT_FDCWD, output, nullptr, 0);
      }
    }
  }
}

}  // namespace meshbake
