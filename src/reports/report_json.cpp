#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/values.hpp"
#include "reports/report.hpp"

namespace meshbake {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kVersion = 1;
constexpr std::string_view kStatuses = "baked|cached|over-budget|failed";

/// Calls visit(key, member) for each field of a model, for writing and reading alike.
void forEachField(auto& outcome, const auto& visit) {
  visit("input", outcome.input);
  visit("output", outcome.output);
  visit("errors", outcome.errors);
  visit("warnings", outcome.warnings);
  visit("left_out", outcome.left_out);
  visit("seconds", outcome.seconds);
  if (outcome.status == Status::kFailed) return;
  visit("missing_textures", outcome.missing_textures);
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

std::string jsonReport(std::span<const Outcome> outcomes, Shard shard) {
  Json models = Json::array();
  for (const Outcome& outcome : outcomes) {
    Json& model = models.emplace_back(Json{{"status", statusName(outcome.status)}});
    forEachField(outcome, [&](const char* key, const auto& member) { model[key] = member; });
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
                   {"bytes", totals.bytes}}}};
  report["models"] = std::move(models);
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Report readJsonReport(const std::filesystem::path& path) {
  const Array<uint8_t> bytes = readFile(path);
  const auto refuse = [&](std::string_view cause) {
    throw Error(ErrorKind::kInputOutput, fmt::format("{}: {}", path.native(), cause));
  };
  Report found;
  int found_version = 0;
  try {
    // An ordered object copies its values as it grows, which recurses through any depth of nesting.
    const auto report = nlohmann::json::parse(asText(bytes));
    report.at("version").get_to(found_version);
    if (found_version == kVersion) {
      found.shard = parseShard(report.at("shard").get<std::string>());
      for (const auto& model : report.at("models")) {
        Outcome& outcome = found.outcomes.emplace_back();
        outcome.status =
            static_cast<Status>(parseChoice(model.at("status").get<std::string>(), kStatuses));
        forEachField(outcome, [&](const char* key, auto& member) {
          // Version 0.1.0 wrote no such field.
          if (std::string_view(key) == "missing_textures" && !model.contains(key)) return;
          model.at(key).get_to(member);
        });
      }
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
