#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <set>

#include "base/printable.hpp"
#include "base/values.hpp"
#include "cache/identity.hpp"
#include "meshbake/error.hpp"
#include "settings/flags.hpp"
#include "settings/settings_file.hpp"
#include "support/folders.hpp"

namespace meshbake {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("users' text is made safe to show") {
  CHECK(printable("Baum/\u00e4 \u6728.obj") == "Baum/\u00e4 \u6728.obj");
  CHECK(printable("a\x1b[2Jb\n") == "a\\x1b[2Jb\\x0a");
  CHECK(printable("caf\xe9.obj") == "caf\\xe9.obj");
  CHECK(printable("\xc2\x9b\xed\xa0\x80\xe6") == "\\xc2\\x9b\\xed\\xa0\\x80\\xe6");
}

TEST_CASE("sizes are read and written as people spell them") {
  CHECK(parseBytes("1500") == 1500);
  CHECK(parseBytes("1.5MB") == 1'500'000);
  CHECK(parseBytes("2 GiB") == 2ULL << 30);
  CHECK(parseBytes("64k") == 64'000);
  for (const char* bad : {"", "MB", "-1", "1x", "1mm", "1.2.3", "9999999999T"}) {
    CHECK_THROWS_AS(parseBytes(bad), Error);
  }
  CHECK(formatBytes(999) == "999 B");
  CHECK(formatBytes(999'999) == "1 MB");
  CHECK(formatBytes(1'234'567) == "1.23 MB");
}

TEST_CASE("globs match within names and across folders") {
  CHECK(matchesGlob("*.fbx", "a/b/c.fbx"));
  CHECK(matchesGlob("*.fbx", "C.FBX"));
  CHECK(matchesGlob("props", "level/props/crate.obj"));
  CHECK(matchesGlob("props/", "props/crate.obj"));
  CHECK(matchesGlob("props/**/*.obj", "props/crate.obj"));
  CHECK(matchesGlob("./props/**/c?ate.[o]bj", "props/a/b/crate.obj"));
  CHECK_FALSE(matchesGlob("props/*.obj", "props/a/crate.obj"));
  CHECK_FALSE(matchesGlob("props/**", "level/props/crate.obj"));
  CHECK_FALSE(matchesGlob("/crate.obj", "props/crate.obj"));
  CHECK_FALSE(matchesGlob("prop", "props/crate.obj"));
}

TEST_CASE("overrides apply in order and flags win") {
  test::TempFolder folder;
  folder.write("meshbake.toml",
               "\xef\xbb\xbfmax-triangles = 100\r\npreset = 'amd'\r\nbudget-bytes = '2kB'\r\n"
               "[[override]]\nmatch = ['x', 'props/**']\nlod = true\nnormal-bits = 8\n"
               "attributes = ['normal', 'uv0']\n"
               "[[override]]\nmatch = '*.fbx'\nlod = false\ncone-weight = 1\n");
  folder.write("own/meshbake.toml", "keep-order = true");
  SettingsLayer flags;
  flags.set("normal-bits", "12");
  SettingsResolver resolver(flags, "", std::nullopt);
  const auto resolve = [&](const char* name) { return resolver.resolve(textOf(folder / name)); };

  CHECK(resolve("a.obj").bake.max_vertices == 128);
  CHECK(resolve("a.obj").bake.max_triangles == 100);
  CHECK(resolve("a.obj").budgets.bytes == 2000);
  CHECK_FALSE(resolve("a.obj").bake.lod);
  CHECK(resolve("props/deep/a.obj").bake.lod);
  CHECK(resolve("props/a.obj").bake.normal_bits == 12);
  CHECK(resolve("props/a.obj").bake.attributes == std::vector<std::string>{"normal", "uv0"});
  CHECK_FALSE(resolve("props/a.fbx").bake.lod);
  CHECK(resolve("props/a.fbx").bake.cone_weight == 1);
  CHECK(resolve("own/a.obj").bake.keep_order);
  CHECK(resolve("own/a.obj").bake.max_vertices == 64);
}

TEST_CASE("a mistake in the settings is named with its line") {
  const auto refused = [](const std::string& text, const char* message) {
    CHECK_THROWS_WITH(SettingsFile(text, "m.toml"), ContainsSubstring(message));
  };
  refused("\nmax-verts = 64", "m.toml:2: max-verts: no such setting; did you mean max-vertices?");
  refused("max_triangles = 64", "did you mean max-triangles?");
  refused("[[override]]\nmatch = '*.{obj,fbx}'", "m.toml:2: a pattern has /");
  refused("[[override]]\nmatch = ['a', 'b\\*']", "m.toml:2: a pattern has /");
  refused("\xFF\xFEl", "UTF-16");
  refused("skip-nodes = 3", "m.toml:1: expected a pattern");
  refused("exclude = true", "m.toml:1: expected a pattern");
  refused("[[override]]\nmatch = 'a'\nexclude = 'b'", "m.toml:3: exclude: in an override");
  refused("lods = true", "did you mean lod?");
  refused("max-vertices = 300", "m.toml:1: max-vertices: expected a whole number from 3 to 256");
  refused("max-vertices = 64.5", "whole number");
  refused("cone-weight = nan", "from 0 to 1");
  refused("strategy = 'best'", "one of grow, scan, spatial");
  refused("attributes = ['nromal']", "nromal");
  refused("attributes = []", "attributes");
  refused("l\u041dd = true", "m.toml:1: ");
  refused("[\n", "m.toml:1: ");
  refused("lod = ", "m.toml:1: ");
  refused("[[overrides]]\nlod = true", "did you mean [[override]]?");
  refused("[override]\nlod = true", "[[override]]");
  refused("[[override]]\nlod = true", "needs a pattern");
  refused("[[override]]\nmatch = []", "needs a pattern");
  std::string deep = "a";
  for (int i = 0; i < 100'000; ++i) deep += ".a";
  refused(deep + " = 1", "too long");
}

TEST_CASE("every setting but those of budgets and batches changes the cache's key") {
  std::set<std::string> texts = {packSettingsText({})};
  for (const Setting& setting : allSettings()) {
    std::string value = setting.value == "N" ? "7" : "0.5";
    if (setting.value.empty()) value = "true";
    if (setting.value == "LIST") value = setting.name == "attributes" ? "normal" : "glb";
    if (setting.value == "SIZE") value = "64KiB";
    if (setting.value.find('|') != std::string::npos) value = split(setting.value, '|').back();
    Settings settings;
    setting.assign(settings, value);
    CAPTURE(setting.name);
    CHECK(texts.insert(packSettingsText(settings)).second ==
          (setting.group != SettingGroup::kBudgets && setting.group != SettingGroup::kBatch));
  }
}

TEST_CASE("the libraries' versions are in the cache's key") {
  const std::string fmt_version =
      fmt::format("fmt {}.{}.", FMT_VERSION / 10000, FMT_VERSION / 100 % 100);
  CHECK_THAT(std::string(toolIdentity()), ContainsSubstring(fmt_version));
  for (const std::string name : {"meshoptimizer", "assimp", "draco"}) {
    CHECK_THAT(std::string(toolIdentity()), Catch::Matchers::Matches(".*, " + name + " [0-9].*"));
  }
}

TEST_CASE("the library and the command line take the same values, each under its own name") {
  const auto refused = [](const char* name, const char* text, const auto& change) {
    BakeOptions options;
    change(options);
    CHECK_THROWS_WITH(checkOptions(options),
                      ContainsSubstring("BakeOptions::") && !ContainsSubstring("--"));
    try {
      checkOptions(options);
    } catch (const Error& error) {
      CHECK_THROWS_WITH(SettingsLayer().set(name, text), withFlagNames(error.what()).substr(2));
    }
  };
  refused("max-vertices", "2", [](BakeOptions& o) { o.max_vertices = 2; });
  refused("max-triangles", "257", [](BakeOptions& o) { o.max_triangles = 257; });
  refused("cone-weight", "-1", [](BakeOptions& o) { o.cone_weight = -1; });
  refused("uv-step", "2", [](BakeOptions& o) { o.uv_step = 2; });
  refused("position-step", "1e-35", [](BakeOptions& o) { o.position_step = 1e-35F; });
  refused("attributes", "uvs", [](BakeOptions& o) { o.attributes = {"uvs"}; });
  CHECK(withFlagNames("pass ImportOptions::root, or BatchOptions::timeout_seconds.") ==
        "pass --root, or --timeout.");
}

TEST_CASE("the settings that a pack records can be given again") {
  BakeOptions options;
  CHECK(describeOptions(options) ==
        "max-vertices=64 max-triangles=126 strategy=grow cone-weight=0.25 keep-order=false "
        "attributes=all position-step=auto normal-bits=10 uv-step=0.00012207031 lossless=false "
        "lod=false effort=normal compression=zstd");
  options.triangle_ids = options.lod = true;
  options.attributes = {"normal", "uv1"};
  const std::string text = describeOptions(options);
  SettingsLayer layer;
  for (const std::string_view pair : split(text, ' ')) {
    layer.set(split(pair, '=').at(0), split(pair, '=').at(1));
  }
  Settings again;
  layer.applyTo(again);
  CHECK(again.bake.triangle_ids);
  CHECK(describeOptions(again.bake) == text);
}

}  // namespace meshbake
