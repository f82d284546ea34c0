#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/project.hpp"

namespace meshbake::test {
namespace {

const std::string kAwkwardName = "<img src=x onerror=\"document.title=1\">&\x01\xff";

/// One model of each status, and one with an awkward name and a warning.
struct Reported : Project {
  Reported() {
    requireLinux("a name that is not Unicode");
    write("assets/small.obj", gridObj(3));
    write("assets/large.obj", gridObj(30));
    write("assets/bad.obj", "");
    write("assets/" + kAwkwardName + ".obj", "mtllib </script>.mtl\nusemtl a\n" + gridObj(8));
    shell(
        1,
        "meshbake bake assets --budget-triangles 1000 --report r.json --junit r.xml --html r.html");
  }
};

}  // namespace

TEST_CASE("the JSON report holds each model and survives a merge") {
  const Reported project;
  const auto report = nlohmann::json::parse(project.read("r.json"));
  CHECK(report["version"] == 1);
  CHECK(report["totals"]["failed"] == 1);
  CHECK(report["totals"]["triangles"] == 18 + 128 + 1800);
  const auto& models = report["models"];
  REQUIRE(models.size() == 4);
  CHECK(models[0]["warnings"].size() == 1);
  CHECK(models[1]["status"] == "failed");
  CHECK(models[2]["status"] == "over-budget");
  CHECK(models[2]["triangles"] == 1800);
  CHECK(models[3]["output"] == "packs/small.mlpk");
  CHECK(models[3]["bytes"] == project.stamp("packs/small.mlpk").size);

  project.expect(1, {"merge", "r.json", "--report", "merged.json", "--html", "merged.html"});
  CHECK(project.read("merged.json") == project.read("r.json"));
  CHECK_THAT(project.read("merged.html"), ContainsSubstring("data:image/png"));
}

TEST_CASE("a model that grows past its budget is growth in the totals") {
  Project project;
  project.write("a.obj", gridObj(1));
  project.shell(0, "meshbake bake a.obj --budget-triangles 2 --report old.json");
  project.write("a.obj", gridObj(2));
  project.shell(3, "meshbake bake a.obj --budget-triangles 2 --report new.json --html new.html");
  CHECK(project.shell(0, "meshbake diff old.json new.json | grep ^triangles | tr -s ' '").out ==
        "triangles 2 8 +300.0%\n");
  CHECK_THAT(project.read("new.html"), ContainsSubstring("8 triangles in 1 meshlet"));
}

TEST_CASE("a report of version 0.1.0 can still be merged") {
  const Reported project;
  auto report = nlohmann::json::parse(project.read("r.json"));
  report.erase("orphans");
  for (auto& model : report["models"]) {
    for (const char* key : {"missing_textures", "name", "advice", "skip_nodes", "world_error",
                            "placed_triangles", "materials", "gpu_bytes"}) {
      model.erase(key);
    }
  }
  writeFile(project / "old.json", asBytes(report.dump()));
  CHECK_THAT(project.expect(1, {"merge", "old.json"}).out, ContainsSubstring("4 models"));
  project.shell(1, "meshbake bake $PWD/assets --budget-triangles 1000 --report r.json");
  project.expect(0, {"diff", "old.json", "r.json", "--check"});
}

TEST_CASE("a report whose count is none is refused") {
  const Reported project;
  for (const char* count : {"1e25", "-1", "1.5", "18446744073709551615"}) {
    auto report = nlohmann::json::parse(project.read("r.json"));
    for (auto& model : report["models"]) model["bytes"] = nlohmann::json::parse(count);
    writeFile(project / "odd.json", asBytes(report.dump()));
    CHECK_THAT(project.expect(1, {"diff", "odd.json", "r.json"}).err,
               ContainsSubstring("odd.json: not a report of meshbake: a count"));
  }
}

TEST_CASE("what is not a report is refused by name") {
  Project project;
  for (const std::string& text : {std::string(), std::string("{}"), std::string(100'000, '['),
                                  std::string(R"({"version": 2})"),
                                  std::string(R"({"version": 1, "models": [{"status": "?"}]})")}) {
    project.write("r.json", text);
    CHECK(project.expect(1, {"merge", "r.json"}).err.starts_with("error: r.json: "));
  }
}

TEST_CASE("a browser shows and sorts the HTML report and parses the JUnit one", "[unsanitized]") {
  requireProgram("chromium");
  Reported project;
  project.write("assets/small.obj", gridObj(5));
  project.shell(1,
                "meshbake bake assets --budget-triangles 1000 --report r.json --baseline r.json "
                "--html r.html");
  project.write("xml.js", "const xml = " + nlohmann::json(project.read("r.xml")).dump());
  project.write("driven.html", project.read("r.html") + R"js(<script src="xml.js"></script><script>
    onload = () => {
      const all = selector => [...document.querySelectorAll(selector)];
      const shown = () => all("tbody tr:not([hidden]) b").map(name => name.textContent.substr(7, 3));
      const click = title => all("button").find(button => button.textContent == title).click();
      const seen = [document.title, all("img").map(image => image.naturalWidth), shown()];
      for (const title of ["Triangles", "Triangles", "Model"]) click(title), seen.push(shown());
      seen.push(all(".change").length, all("small .worse")[0].textContent);
      all("input")[0].value = "BUDGET";
      all("input")[0].dispatchEvent(new Event("input"));
      const junit = new DOMParser().parseFromString(xml, "text/xml");
      seen.push(shown(), all(".warning").length, ["parsererror", "testcase", "error", "failure"].map(
          tag => junit.querySelectorAll(tag).length));
      document.body.textContent = seen.join("|").replaceAll("<", "");
    };</script>)js");
  Words command = {"chromium",
                   "--headless",
                   "--disable-gpu",
                   "--disable-quic",
                   "--no-first-run",
                   "--disable-background-networking",
                   "--disable-component-update",
                   "--disable-sync",
                   "--host-resolver-rules=MAP * ~NOTFOUND",
                   "--user-data-dir=" + (project / "profile").string(),
                   "--dump-dom",
                   "file://" + (project / "driven.html").string()};
  if (run({"id", "-u"}).out == "0\n") command.emplace_back("--no-sandbox");
  CHECK_THAT(run(command).out,
             ContainsSubstring("meshbake report|192,192,192|bad,lar,sma,im|lar,im,sma,bad|"
                               "bad,sma,im,lar|im,bad,lar,sma|1|was 18|lar|1|0,4,1,1"));
}

TEST_CASE("diff ranks models, follows renames and writes Markdown") {
  Project project;
  for (const char* name : {"grows", "jumps", "moves", "named", "stays"}) {
    project.write(fmt::format("assets/{}.obj", name),
                  "o part\n" + gridObj(name[0] % 8 + 4, name[0]));
  }
  project.write("assets/plain.obj", gridObj(9));
  project.shell(0, R"(
    meshbake bake assets --report old.json
    cd assets; mv named.obj 'a|*b*<i>.obj'; mv plain.obj renamed.obj; rm moves.obj)");
  project.write("assets/grows.obj", gridObj(20));
  project.write("assets/jumps.obj", gridObj(60));
  project.write("assets/far/moves.obj", gridObj(30));
  project.shell(0, "meshbake bake assets --report new.json --baseline old.json --html new.html");
  CHECK(project.shell(0, "meshbake diff old.json new.json | grep '^[-+~]' | cut -d' ' -f-2").out ==
        "~ jumps.obj\n~ far/moves.obj\n~ grows.obj\n~ a|*b*<i>.obj\n~ renamed.obj\n");
  CHECK_THAT(project.expect(0, {"diff", "old.json", "new.json", "--markdown"}).out,
             ContainsSubstring("**5 models changed.**") &&
                 ContainsSubstring("| ~ a&#124;&#42;b&#42;&#60;i&#62;.obj |") &&
                 ContainsSubstring("| renamed from plain.obj |"));
  CHECK_THAT(project.read("new.html"), ContainsSubstring("5 models changed") &&
                                           ContainsSubstring("renamed from named.obj") &&
                                           ContainsSubstring("3 orphaned packs"));
  project.expect(2, {"bake", "assets", "--baseline", "old.json"});
}

TEST_CASE("names that look like addresses are no links in Markdown") {
  Project project;
  project.write("old/www.rock.obj", gridObj(1));
  project.write("new/rock@2x.obj", gridObj(2));
  project.shell(0, "for tree in old new; do meshbake bake $tree --report $tree.json; done");
  CHECK_THAT(project.expect(0, {"diff", "old.json", "new.json", "--markdown"}).out,
             ContainsSubstring("www&#46;rock.obj") && ContainsSubstring("rock&#64;<!---->2x.obj"));
}

TEST_CASE("diff shows what changed between packs and between reports") {
  Project project;
  project.writeAssets(3);
  project.write("assets/a.obj", "o door\n" + gridObj(4));
  project.shell(0, "meshbake bake assets -o old --report old.json; rm assets/*/model0.obj");
  project.write("assets/a.obj", "o door\n" + gridObj(8));
  project.write("assets/b.obj", gridObj(1));
  project.shell(0, "meshbake bake assets -o new --report new.json --normal-bits 8");

  CHECK_THAT(project.expect(0, {"diff", "old/a.mlpk", "new/a.mlpk"}).out,
             ContainsSubstring("+300.0%") && ContainsSubstring("~ mesh 'door': 32 triangles") &&
                 ContainsSubstring("~ setting 'normal-bits': 10 -> 8"));
  CHECK_THAT(project.expect(3, {"diff", "old.json", "new.json", "--check"}).out,
             ContainsSubstring("- set 0/model0.obj") && ContainsSubstring("+ b.obj") &&
                 ContainsSubstring("~ a.obj"));
  project.expect(0, {"diff", "old/a.mlpk", "old/a.mlpk", "--check"});
  project.expect(0, {"diff", "old.json", "old.json", "--check"});
  project.expect(2, {"diff", "old.json", "old/a.mlpk"});
  project.expect(1, {"diff", "assets/a.obj", "assets/a.obj"});

  project.shell(
      0, "cd assets; meshbake bake $PWD -o ../elsewhere --report ../same.json --normal-bits 8");
  project.expect(0, {"diff", "new.json", "same.json", "--check"});
  auto report = nlohmann::json::parse(project.read("same.json"));
  CHECK(report["models"][0]["hash"] != report["models"][1]["hash"]);
  report["models"][0]["hash"] = report["models"][1]["hash"];
  project.write("other.json", report.dump());
  project.expect(3, {"diff", "new.json", "other.json", "--check"});
}

}  // namespace meshbake::test
