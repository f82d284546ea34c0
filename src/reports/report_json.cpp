#include <fmt/format.h>

#include <limits>
#include <nlohmann/json.hpp>

#include "base/values.hpp"
#include "meshbake/bake.hpp"
#include "platform/paths.hpp"
#include "reports/report.hpp"

namespace meshbake {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Advice, topic, text, remedies)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(NodePattern, pattern, matches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Orphans, left, deleted, excluded, unknown)

namespace {

using Json = nlohmann::ordered_json;

constexpr int kVersion = 1;
constexpr std::string_view kStatuses = "baked|cached|over-budget|failed";

/// Calls visit(key, member) for each field of a model, for writing and reading alike, or
/// visit_later(key, member) if version 0.1.0 lacked it.
void forEachField(auto& outcome, const auto& visit, const auto& visit_later) {
  visit("input", outcome.input);
  visit("output", outcome.output);
  visit_later("name", outcome.name);
  visit("errors", outcome.errors);
  visit("warnings", outcome.warnings);
  visit("left_out", outcome.left_out);
  visit("seconds", outcome.seconds);
  if (outcome.status == Status::kFailed) return;
  visit_later("missing_textures", outcome.missing_textures);
  visit_later("advice", outcome.advice);
  visit_later("skip_nodes", outcome.skip_nodes);
  visit("hash", outcome.hash);
  visit("bytes", outcome.pack.bytes);
  visit("triangles", outcome.pack.triangles);
  visit("dropped_triangles", outcome.dropped_triangles);
  visit("vertices", outcome.pack.vertices);
  visit("meshlets", outcome.pack.meshlets);
  visit("meshes", outcome.pack.meshes);
  visit("instances", outcome.pack.instances);
  visit("fill_percent", outcome.pack.fill);
  visit("vertex_fill_percent", outcome.pack.vertex_fill);
  visit("position_error", outcome.pack.position_error);
  visit_later("world_error", outcome.pack.world_error);
  visit_later("placed_triangles", outcome.pack.placed_triangles);
  visit_later("materials", outcome.pack.materials);
  visit_later("gpu_bytes", outcome.pack.gpu_bytes);
}

/// The library would cast any number to an integer, even one that none can hold.
template <class Value>
void readValue(const nlohmann::json& json, Value& value) {
  if constexpr (std::is_integral_v<Value>) {
    constexpr uint64_t kMost = std::min<uint64_t>(std::numeric_limits<Value>::max(), 1ULL << 48);
    if (!json.is_number_unsigned() || json.get<uint64_t>() > kMost) {
      throw Error(ErrorKind::kInputOutput, "a count is not a whole number, or is out of range");
    }
  }
  json.get_to(value);
}

void readValue(const nlohmann::json& json, std::vector<NodePattern>& patterns) {
  for (const nlohmann::json& item : json) {
    NodePattern& pattern = patterns.emplace_back();
    readValue(item.at("pattern"), pattern.pattern);
    readValue(item.at("matches"), pattern.matches);
  }
}

/// Where a report has no names, they start at the folder that all its models share.
void supplyNames(std::vector<Outcome>& outcomes) {
  if (outcomes.empty()) return;
  std::string_view shared = folderOf(outcomes[0].input);
  for (const Outcome& outcome : outcomes) {
    while (!outcome.input.starts_with(shared))
      shared = folderOf(shared.substr(0, shared.size() - 1));
  }
  for (Outcome& outcome : outcomes) {
    if (outcome.name.empty()) outcome.name = outcome.input.substr(shared.size());
  }
}

std::string textOf(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// The text that follows the first `"key":` in the head of a file.
std::string_view valueAfter(std::string_view head, std::string_view key) {
  const size_t at = head.find(fmt::format("\"{}\":", key));
  return at == std::string_view::npos ? "" : trim(head.substr(at + key.size() + 3));
}

bool isJsonReport(std::string_view head) {
  return head.starts_with('{') && !valueAfter(head, "tool_version").empty() &&
         !valueAfter(head, "shard").empty();
}

}  // namespace

FileKind jsonReportKind() {
  return {"a JSON report", [](const auto& path) { return isJsonReport(headOf(path)); }};
}

FileKind wholeJsonReportKind() {
  return {"the JSON report of a whole batch", [](const auto& path) {
            const std::string head = headOf(path);
            return isJsonReport(head) && valueAfter(head, "shard").starts_with(R"("1/1")");
          }};
}

std::string_view statusName(Status status) {
  return split(kStatuses, '|').at(static_cast<size_t>(status));
}

std::string reportedText(std::string_view text) {
  return textOf(text, -1);
}

std::string adviceJson(std::span<const Advice> advice) {
  return textOf(advice, -1);
}

std::string jsonReport(const ReportContent& content) {
  const auto& [shard, outcomes, orphans, baseline, division] = content;
  Json models = Json::array();
  for (const Outcome& outcome : outcomes) {
    Json& model = models.emplace_back(Json{{"status", statusName(outcome.status)}});
    const auto write = [&](const char* key, const auto& member) { model[key] = member; };
    forEachField(outcome, write, write);
  }
  const Totals totals = total(outcomes);
  Json report = {{"version", kVersion},
                 {"tool_version", version()},
                 {"shard", fmt::format("{}/{}", shard.number, shard.count)},
                 {"totals",
                  {{"baked", totals.baked},
                   {"cached", totals.cached},
                   {"over_budget", totals.over_budget},
                   {"failed", totals.failed},
                   {"triangles", totals.triangles},
                   {"meshlets", totals.meshlets},
                   {"bytes", totals.bytes},
                   {"placed_triangles", totals.placed_triangles},
                   {"gpu_bytes", totals.gpu_bytes}}},
                 {"orphans", orphans}};
  if (!division.empty()) report["division"] = division;
  report["models"] = std::move(models);
  return textOf(report, 2) + '\n';
}

Report readJsonReport(const std::filesystem::path& path) {
  const Array<uint8_t> bytes = readFile(path);
  const auto refuse = [&](std::string_view cause) {
    throw Error(ErrorKind::kInputOutput, fmt::format("{}: {}", textOf(path), cause));
  };
  Report found;
  int found_version = 0;
  try {
    // An ordered object copies its values as it grows, which recurses through any depth of nesting.
    const auto report = nlohmann::json::parse(asText(bytes));
    readValue(report.at("version"), found_version);
    if (found_version == kVersion) {
      found.shard = parseShard(report.at("shard").get<std::string>());
      for (const auto& model : report.at("models")) {
        Outcome& outcome = found.outcomes.emplace_back();
        outcome.status =
            static_cast<Status>(parseChoice(model.at("status").get<std::string>(), kStatuses));
        const auto read = [&](const char* key, auto& member) { readValue(model.at(key), member); };
        forEachField(outcome, read, [&](const char* key, auto& member) {
          if (model.contains(key)) read(key, member);
        });
      }
      supplyNames(found.outcomes);
      found.division = report.value("division", "");
      if (report.contains("orphans")) report["orphans"].get_to(found.orphans);
    }
  } catch (const nlohmann::json::exception& error) {
    refuse(fmt::format("not a report of meshbake: {:.200}", error.what()));
  } catch (const Error& error) {
    refuse(fmt::format("not a report of meshbake: {}", error.what()));
  }
  if (found_version != kVersion) {
    refuse(fmt::format("a report of version {}, where {} is known", found_version, kVersion));
  }
  return found;
}

}  // namespace meshbake
