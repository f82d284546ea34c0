// The files that a batch reads beside its models.

#include "base/printable.hpp"
#include "batch/ledger.hpp"
#include "fuzz/targets/targets.hpp"
#include "reports/changes.hpp"
#include "reports/report.hpp"

namespace meshbake::test {

// A meshbake.toml is refused as wrong usage, or gives settings that the baker takes.
void fuzzSettings(std::string_view bytes) {
  std::vector<Settings> results;
  try {
    SettingsFile file(bytes, "meshbake.toml");
    for (const char* model : {"a.obj", "props/deep/a b.fbx", "../a.glb"}) {
      Settings& settings = results.emplace_back();
      for (const SettingsLayer* layer : file.layersFor(model)) layer->applyTo(settings);
    }
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::kUsage ? "" : "bad settings are not wrong usage");
    require(printable(error.what()).starts_with("meshbake.toml:") ? "" : "the file is not named");
  }
  for (const Settings& settings : results) checkOptions(settings.bake);
}

// A report that is read can be compared and written again, as `merge` and `diff` do. Its first half
// serves as the baseline.
void fuzzReport(std::string_view bytes) {
  Report report;
  try {
    report = readJsonReport(save("report.json", bytes));
  } catch (const Error& error) {
    return require(error.kind() == ErrorKind::kInputOutput ? "" : "not an input error");
  }
  Report baseline = report;
  baseline.outcomes.resize(report.outcomes.size() / 2);
  const std::span rest = std::span(report.outcomes).subspan(baseline.outcomes.size());
  for (const Change& change : compareModels(baseline.outcomes, rest)) {
    printable(change.remark() + bytesChange(change.growth(&PackSummary::bytes)));
  }
  const ReportContent content = {report.shard, rest, report.orphans, &baseline};
  require(htmlReport(content).find("<fuzz") == std::string::npos ? "" : "text became HTML");
  require(junitReport(content).find("<fuzz") == std::string::npos ? "" : "text became XML");
  idleNodeWarnings(rest);
  const Report again = readJsonReport(save("report.json", jsonReport(content)));
  require(again.outcomes.size() == rest.size() ? "" : "a report lost models");
}

// Whatever a ledger says, --prune deletes only a pack that lies in its folder and has no model. All
// these packs are empty, so they have one hash.
void fuzzLedger(std::string_view bytes) {
  const Shard shard = {1, 1 + bytes.size() % 2};
  const std::filesystem::path top = save("assets/kept.obj", "").parent_path().parent_path();
  std::filesystem::remove_all(top / "packs");
  const std::vector kept = {save("packs/kept.mlpk", ""), save("outside.mlpk", ""),
                            save("assets/gone.mlpk", ""), save("packs/gone.txt", "")};
  save("packs/gone.mlpk", "");
  save("packs/deep/gone.mlpk", "");
  save(std::string("packs/").append(kLedgerName) + (bytes.size() % 3 == 0 ? "-1-of-2" : ""), bytes);

  SettingsLayer flags;
  flags.set("prune", "true");
  SettingsResolver resolver(flags, "", "");
  const Plan plan =
      planBake(std::vector{textOf(top / "assets")}, textOf(top / "packs"), shard, resolver);
  updateLedger(plan, std::vector<Outcome>(plan.jobs.size()), resolver);
  for (const std::filesystem::path& path : kept) require(exists(path) ? "" : "a file was deleted");
}

}  // namespace meshbake::test
