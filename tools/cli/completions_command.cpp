#include <fmt/format.h>

#include <algorithm>

#include "command.hpp"
#include "terminal.hpp"

namespace meshbake::cli {
namespace {

std::vector<Option> optionsOf(const Command& command) {
  std::vector<Option> options = commonOptions();
  options.insert(options.end(), command.options.begin(), command.options.end());
  return options;
}

/// An option's choices with spaces between, or nothing if it takes any value.
std::string choicesOf(const Option& option) {
  std::string choices = option.value.find('|') == std::string::npos ? "" : option.value;
  std::ranges::replace(choices, '|', ' ');
  return choices;
}

void printBash() {
  std::string names;
  std::string choices;
  std::string options;
  for (const Command& command : allCommands()) {
    names += fmt::format(" {}", command.name);
    options += fmt::format("    {}:*:-*) words='", command.name);
    for (const Option& option : optionsOf(command)) {
      options += fmt::format(" --{}", option.name);
      if (const std::string words = choicesOf(option); !words.empty()) {
        choices += fmt::format("    {}:--{}:*) words='{}' ;;\n", command.name, option.name, words);
      }
    }
    options += "' ;;\n";
  }
  fmt::print(R"(_meshbake() {{
  local words='' current=${{COMP_WORDS[COMP_CWORD]}}
  case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD - 1]}}:$current in
{}{}  esac
  ((COMP_CWORD > 1)) || words='{}'
  # shellcheck disable=SC2207
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}}
complete -o default -F _meshbake meshbake
)",
             choices, options, names);
}

std::string fishQuoted(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) {
    if (letter == '\'' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + "'";
}

void printFish() {
  for (const Command& command : allCommands()) {
    fmt::print("complete -c meshbake -f -n __fish_use_subcommand -a {} -d {}\n", command.name,
               fishQuoted(command.summary));
    for (const Option& option : optionsOf(command)) {
      std::string value = option.value.empty() ? "" : " -r";
      if (const std::string words = choicesOf(option); !words.empty()) {
        value = " -x -a " + fishQuoted(words);
      }
      fmt::print("complete -c meshbake -n '__fish_seen_subcommand_from {}' -l {}{} -d {}\n",
                 command.name, option.name, value, fishQuoted(option.help));
    }
  }
}

int runCompletions(const Arguments& arguments) {
  const std::string& shell = arguments.operands()[0];
  parseChoice(shell, "bash|zsh|fish");
  if (shell == "zsh") fmt::print("autoload -U +X bashcompinit && bashcompinit\n");
  shell == "fish" ? printFish() : printBash();
  return 0;
}

}  // namespace

Command completionsCommand() {
  return {"completions",
          "Print the script that makes a shell complete commands and options",
          "bash|zsh|fish",
          {},
          {{"bash > meshbake.bash", "Write a script to source from ~/.bashrc"},
           {"fish > meshbake.fish", "Write a script for ~/.config/fish/completions"}},
          runCompletions};
}

}  // namespace meshbake::cli
