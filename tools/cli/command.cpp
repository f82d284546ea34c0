#include "command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cxxopts.hpp>

#include "base/values.hpp"
#include "meshbake/error.hpp"
#include "platform/folders.hpp"
#include "platform/paths.hpp"

namespace meshbake::cli {
namespace {

/// Runs `parse`, and puts the option's name before its complaint.
template <class Parse>
auto parseValue(std::string_view name, const Parse& parse) {
  try {
    return parse();
  } catch (const Error& error) {
    failUsage(fmt::format("--{}: {}", name, error.what()));
  }
}

cxxopts::ParseResult parseWords(const std::vector<Option>& options,
                                std::span<const char* const> words, bool is_lenient) {
  cxxopts::Options parser("meshbake");
  if (is_lenient) parser.allow_unrecognised_options();
  std::vector<std::string_view> names;
  for (const Option& option : options) {
    const auto value = cxxopts::value<std::string>();
    if (option.value.empty()) value->implicit_value("true");
    parser.add_option("", std::string(option.letter == 0 ? 0 : 1, option.letter),
                      std::string(option.name), "", value, "");
    names.push_back(option.name);
  }
  try {
    return parser.parse(static_cast<int>(words.size()), words.data());
  } catch (const cxxopts::exceptions::exception& error) {
    for (const std::string_view word : words) {
      if (word == "--") break;
      if (!word.starts_with("--")) continue;
      const std::string_view name = word.substr(2, word.find('=') - 2);
      if (std::ranges::find(names, name) != names.end()) continue;
      failUsage(fmt::format("--{}: no such option{}", name, suggestion(name, names, "--")));
    }
    failUsage(error.what());
  }
}

/// A path from the command line, as all the rest of the program spells paths.
std::string spelledPath(std::string path) {
  if (!kIsWindows) return path;
  path = textOf(path);
  if (path.starts_with("//?/") && path.find(':') == 5) path.erase(0, 4);
  if (path.starts_with("//")) {
    failUsage(
        fmt::format("{}: network paths need a drive letter; map one with net use or pushd", path));
  }
  // `C:a.obj` starts at that drive's working folder.
  if (const std::filesystem::path parsed = path; parsed.has_root_name() && !parsed.is_absolute()) {
    return textOf(std::filesystem::absolute(parsed));
  }
  return path;
}

/// The shells of Windows leave wildcards to the program. What matches nothing stays as it is.
std::vector<std::string> expanded(const std::string& path) {
  std::vector<std::string> paths;
  if (kIsWindows && path.find_first_of("*?") != std::string::npos)
    paths = platform::pathsMatching(path);
  return paths.empty() ? std::vector{path} : paths;
}

}  // namespace

std::vector<Option> commonOptions() {
  return {{"jobs", "N", "Use at most this many cores (default: all)", 'j', "General"},
          {"quiet", "", "Print no progress, warnings or summary", 'q', "General"},
          {"help", "", "Show this help", 'h', "General"}};
}

Arguments::Arguments(const Command& command, std::span<const char* const> words, bool is_lenient) {
  std::vector<Option> options = commonOptions();
  options.insert(options.end(), command.options.begin(), command.options.end());
  const cxxopts::ParseResult parsed = parseWords(options, words, is_lenient);
  for (const cxxopts::KeyValue& given : parsed.arguments()) {
    const Option& option = *std::ranges::find(options, given.key(), &Option::name);
    const bool is_path = option.value == "FILE" || option.value == "DIR" ||
                         option.value == "PATH" || option.value == "MODEL" ||
                         option.name == "exclude";
    const std::string value = is_path ? spelledPath(given.value()) : given.value();
    values_[given.key()].push_back(value);
    if (is_lenient) continue;
    if (value.empty()) failUsage(fmt::format("--{}: the value is empty", option.name));
    if (option.value.empty()) parseValue(option.name, [&] { return parseSwitch(value); });
    if (option.value.find('|') != std::string::npos) {
      choices_[given.key()] =
          parseValue(option.name, [&] { return parseChoice(value, option.value); });
    }
  }
  for (const std::string& word : parsed.unmatched()) {
    for (std::string& path : expanded(spelledPath(word))) operands_.push_back(std::move(path));
  }
  const size_t wanted = command.operands.empty() ? 0 : split(command.operands, ' ').size();
  const bool repeats = command.operands.ends_with("...");
  if (!is_lenient && !flag("help") &&
      (repeats ? operands_.size() < wanted : operands_.size() != wanted)) {
    failUsage(fmt::format("usage: meshbake {0} {1} [OPTION...]; see meshbake {0} --help",
                          command.name, command.operands));
  }
}

std::string Arguments::text(std::string_view name, std::string_view fallback) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::string(fallback) : found->second.back();
}

std::vector<std::string> Arguments::texts(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::vector<std::string>() : found->second;
}

uint64_t Arguments::count(std::string_view name, uint64_t fallback, uint64_t least,
                          uint64_t most) const {
  if (!has(name)) return fallback;
  return parseValue(name, [&] { return parseCount(text(name), least, most); });
}

std::vector<uint64_t> Arguments::counts(std::string_view name, uint64_t least) const {
  const std::string list = text(name);
  std::vector<uint64_t> values;
  for (const std::string_view word : split(list, ',')) {
    values.push_back(parseValue(name, [&] { return parseCount(word, least); }));
  }
  return values;
}

double Arguments::number(std::string_view name, double fallback, double least, double most) const {
  if (!has(name)) return fallback;
  return parseValue(name, [&] { return parseNumber(text(name), least, most); });
}

uint64_t Arguments::bytes(std::string_view name, uint64_t fallback) const {
  return has(name) ? parseValue(name, [&] { return parseBytes(text(name)); }) : fallback;
}

size_t Arguments::choice(std::string_view name, size_t fallback) const {
  const auto found = choices_.find(name);
  return found == choices_.end() ? fallback : found->second;
}

void failUsage(const std::string& message) {
  throw Error(ErrorKind::kUsage, message);
}

}  // namespace meshbake::cli
