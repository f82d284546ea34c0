#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "import/models.hpp"
#include "meshbake/threads.hpp"
#include "support/folders.hpp"

namespace meshbake::test {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("PLY is read as text and as binary, and refused when it is cut off") {
  const std::string header =
      "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float "
      "z\n"
      "element face 1\nproperty list uchar int vertex_indices\nend_header\n";
  const std::string text = header + "0 0 0\n2 0 0\n2 3 0\n0 3 0\n4 0 1 2 3";
  const std::string binary = replaced(header, "ascii", "binary_little_endian") +
                             bytesOf<float>({0, 0, 0, 2, 0, 0, 2, 3, 0, 0, 3, 0}) + "\4" +
                             bytesOf<int32_t>({0, 1, 2, 3});
  for (const std::string& file : {text, "\xEF\xBB\xBF" + text, binary}) {
    checkNear(measure(loadText("a.ply", file).scene).facing, {0, 0, 6});
    CHECK_THAT(refusalOfText("a.ply", file.substr(0, file.size() - 2)),
               ContainsSubstring("truncated"));
    CHECK_THAT(refusalOfText("a.ply", replaced(file, "vertex 4", "vertex 900000000")),
               ContainsSubstring("truncated"));
  }
  const std::string with_camera = replaced(
      replaced(text, "element vertex", "element camera 1\nproperty float fov\nelement vertex"),
      "0 0 0\n", "7\n\n0 0 0 ");
  checkNear(measure(loadText("a.ply", with_camera).scene).facing, {0, 0, 6});
  const std::string far =
      replaced(header, "float x", "double x") + "5e6 0 0\n5e6 1 0\n5e6 1 1\n5e6 0 1\n4 0 1 2 3";
  checkNear(measure(loadText("a.ply", far).scene).high, {5e6, 1, 1}, 0);
  CHECK_THAT(refusalOfText("a.ply", replaced(text, "1 2 3", "1 2 4")),
             ContainsSubstring("index out of range"));
  CHECK_THAT(refusalOfText("a.ply", replaced(replaced(text, "face 1", "face 0"), "4 0 1 2 3", "")),
             ContainsSubstring("no triangles"));
}

TEST_CASE("PLY colours come out from 0 to 1 however they are spelled") {
  const auto file = [](std::string_view type, std::string_view prefix, std::string_view values) {
    return fmt::format(
        "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty "
        "float z\nproperty float quality\n"
        "property {0} {1}red\nproperty {0} {1}green\nproperty {0} {1}blue\n"
        "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
        "0 0 0 -1.#IND {2}\n1 0 0 0 {2}\n0 1 0 7.5 {2}\n3 0 1.0 2\n",
        type, prefix, values);
  };
  for (const std::string& text :
       {file("uchar", "", "255.0 51 0"), file("int", "", "255 51 0"), file("char", "", "-1 51 0"),
        file("uint", "diffuse_", "255 51 0"), file("ushort", "", "65535 13107 0"),
        file("float", "", "255 51 0"), file("float", "", "1 .2 0")}) {
    CAPTURE(text);
    const ImportedModel model = loadText("a.ply", text, {.root = {}, .linear_colors = true});
    checkNear(valueAt(model.scene.meshes.at(0), 0, MB_COLOR), {1, 0.2F, 0, 1});
    CHECK(model.scene.custom_attributes == std::vector<CustomAttribute>{{"quality", 1}});
    checkNear(valueAt(model.scene.meshes[0], 2, MB_CUSTOM), {7.5, 0, 0, 0});
  }
  CHECK_THAT(refusalOfText("a.ply", file("uchar", "", "0.5 0 0")),
             ContainsSubstring("not a whole number"));
}

const std::string kPlyHead =
    "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float "
    "z\n"
    "element face 1\nproperty list uchar int vertex_indices\nend_header\n";
const std::string kPlyTriangle = kPlyHead + "0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n";

TEST_CASE("PLY is refused if it holds more faces than it counts") {
  const std::string face = '\3' + bytesOf<int32_t>({0, 1, 2});
  const std::string binary = replaced(kPlyHead, "ascii", "binary_little_endian") +
                             bytesOf<float>({0, 0, 0, 1, 0, 0, 0, 1, 0}) + face;
  for (const std::string& file : {kPlyTriangle, binary})
    CHECK(measure(loadText("a.ply", file + "\r\n").scene).triangles == 1);
  CHECK_THAT(refusalOfText("a.ply", kPlyTriangle + "3 2 1 0\n"),
             ContainsSubstring("line 14: it holds more"));
  CHECK_THAT(refusalOfText("a.ply", binary + face), ContainsSubstring("it holds more"));
}

TEST_CASE("The PLY cases have their UVs, strips, colours and exact numbers") {
  const Scene textured = loadCase("ply/meshlab_textured.ply").scene;
  CHECK(textured.meshes.at(0).vertexCount() == 4);
  checkNear(valueAt(textured.meshes[0], 1, MB_UV), {1, 1});
  checkNear(valueAt(textured.meshes[0], 5, MB_UV), {0, 0});
  CHECK(textured.materials.at(0).textures.at(0).uri == "t.png");

  const Measures strips = measure(loadCase("ply/strips.ply").scene);
  CHECK(strips.triangles == 2);
  checkNear(strips.facing, {0, 0, 1});

  const ImportedModel colored = loadCase("ply/face_colours.ply");
  checkNear(valueAt(colored.scene.meshes.at(0), 2, MB_COLOR), {1, 0, 0, 1}, 0);
  checkNear(valueAt(colored.scene.meshes[0], 4, MB_COLOR), {0, 0, 1, 1}, 0);
  CHECK(colored.left_out.empty());

  const Scene survey = loadCase("ply/survey.ply").scene;
  checkNear(measure(survey).low, {500000.001, 5400000.001, 100}, 1e-6);
  checkNear(measure(survey).high, {500010.002, 5400010.003, 101}, 1e-6);
  CHECK(survey.nodes.at(0).matrix == survey.instances.at(0).matrix);

  CHECK(loadCase("ply/text_rounding.ply").scene.meshes.at(0).positions.at(8) == 7.3597e-06F);
  // As a double, this lies halfway between 1 and the next float.
  CHECK(loadText("a.ply", replaced(kPlyTriangle, "0 1 0", "0 1 1.00000005960464478"))
            .scene.meshes.at(0)
            .positions.at(8) == 1 + 0x1p-23F);
}

TEST_CASE("PLY strips restart, and keep their winding") {
  const std::string text =
      replaced(replaced(kPlyHead, "vertex 3", "vertex 5"), "face 1", "tristrips 2") +
      "0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 2 0\n9 0 1 2 3 4 -1 0 1 2\n3 2 1 3\n";
  const Measures measures = measure(loadText("a.ply", text).scene);
  CHECK(measures.triangles == 5);
  checkNear(measures.facing, {0, 0, 2.5});
}

TEST_CASE("PLY faces choose among textures, and may lack UVs") {
  const std::string head =
      replaced(
          replaced(
              replaced(kPlyHead, "element",
                       "comment TextureFile a b.png\ncomment TextureFile maps\\c.png\nelement"),
              "face 1", "face 3"),
          "end_header",
          "property list uchar float texcoord\nproperty int texnumber\nproperty int flags\nelement "
          "edge 1\nproperty int vertex1\nend_header") +
      "0 0 0\n1 0 0\n0 1 0\n";
  const ImportedModel model = loadText(
      "a.ply",
      head + "3 0 1 2 6 0 0 1 0 .5 .25 1 0\n3 0 1 2 0 -1 0\n3 2 1 0 6 1 1 1 1 1 1 0 0\n0\n");
  const Scene& scene = model.scene;
  CHECK(materialNames(scene) == "default a b.png c.png");
  CHECK(scene.materials.at(2).textures.at(0).uri == "maps/c.png");
  checkNear(valueAt(scene.meshes.at(2), 2, MB_UV), {0.5, 0.75});
  CHECK((scene.nodes.size() == 1 && scene.instances.at(2).primitive == 2));
  CHECK(model.left_out == std::vector<std::string>{"face attribute 'flags'", "1 line"});
  CHECK_THAT(refusalOfText("a.ply", head + "3 0 1 2 2 0 0 1 0\n3 0 1 2 0 0 0\n3 0 1 2 0 0 0\n0\n"),
             ContainsSubstring("face 0 has 3 corners and 2 numbers"));
}

TEST_CASE("A PLY vertex that no face uses may be NaN") {
  const std::string text =
      replaced(replaced(kPlyTriangle, "vertex 3", "vertex 4"), "3 0 1 2", "nan nan nan\n3 0 1 2");
  CHECK(measure(loadText("a.ply", text).scene).area == 0.5);
  CHECK_THAT(refusalOfText("a.ply", replaced(text, "3 0 1 2", "3 0 1 3")),
             ContainsSubstring("vertex 3 has a non-finite"));
}

TEST_CASE("A PLY header may be of any length") {
  const std::string body =
      bytesOf<float>({0, 0, 0, 1, 0, 0, 0, 1, 0}) + '\3' + bytesOf<int32_t>({0, 1, 2});
  const std::string head = replaced(kPlyHead, "ascii", "binary_little_endian");
  const auto padded = [](const std::string& file, size_t length) {
    return replaced(file, "element", "comment " + std::string(length, 'x') + "\nelement");
  };
  // The end of the first read falls on each byte of the header's last lines.
  for (size_t length = 16384 - head.size() - 12; length < 16384 - head.size() + 50; ++length) {
    CAPTURE(length);
    CHECK(measure(loadText("a.ply", padded(head, length) + body).scene).area == 0.5);
  }
  CHECK(measure(loadText("a.ply", padded(kPlyTriangle, 300000)).scene).area == 0.5);
  CHECK_THAT(refusalOfText(
                 "a.ply", replaced(head, "list uchar", "list char") + replaced(body, "\3", "\xFD")),
             ContainsSubstring("this is not a count"));
}

TEST_CASE("A PLY of triangles may have other faces anywhere") {
  constexpr int kFaces = 20000;
  for (const int first_odd : {-2, 0, 8191, 8192, 10000, kFaces - 2}) {
    CAPTURE(first_odd);
    std::string file = replaced(replaced(replaced(kPlyHead, "ascii", "binary_little_endian"),
                                         "vertex 3", "vertex 4"),
                                "face 1", "face 20000") +
                       bytesOf<float>({0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0});
    // A quad and a line take as many bytes as two triangles.
    for (int i = 0; i < kFaces; ++i) {
      const int corners = i == first_odd ? 4 : i == first_odd + 1 ? 2 : 3;
      file += static_cast<char>(corners) +
              bytesOf<int32_t>({0, 1, 2, 3}).substr(0, size_t{4} * corners);
    }
    const ImportedModel model = loadText("a.ply", file);
    checkNear(measure(model.scene).facing, {0, 0, kFaces * 0.5});
    CHECK(model.left_out.size() == (first_odd < 0 ? 0 : 1));
  }
}

TEST_CASE("A large PLY is the same in every encoding, on any number of threads", "[threads]") {
  constexpr int kSide = 150;
  const auto file = [](std::string_view format) {
    std::string bytes = fmt::format(
        "ply\r\nformat {} 1.0\r\nelement vertex {}\r\nproperty short x\r\nproperty double "
        "y\r\nproperty float z\r\n"
        "element face {}\r\nproperty list ushort uint vertex_index\r\nproperty uchar r\r\nproperty "
        "uchar g\r\nproperty uchar b\r\nend_header\r\n",
        format, (kSide + 1) * (kSide + 1), kSide * kSide);
    const auto add = [&]<class T>(T value) {
      std::string one = bytesOf<T>({value});
      if (format == "binary_big_endian") std::ranges::reverse(one);
      bytes += format == "ascii" ? fmt::format("{}\n", value) : one;
    };
    for (int i = 0; i < (kSide + 1) * (kSide + 1); ++i) {
      const int row = i / (kSide + 1);
      add(static_cast<int16_t>(i % (kSide + 1) - 7));
      add(row * 0.5);
      add(0.1F);
    }
    for (uint32_t i = 0; i < kSide * kSide; ++i) {
      const uint32_t first = i + i / kSide;
      add(static_cast<uint16_t>(4 - i % 2));
      for (const uint32_t corner : {first, first + 1, first + kSide + 2}) add(corner);
      if (i % 2 == 0) add(first + kSide + 1);
      for (const uint32_t channel : {i, i / 256, 0U}) add(static_cast<uint8_t>(channel));
    }
    return bytes;
  };
  const auto read = [&](std::string_view format, unsigned threads) {
    const ThreadLimit limit(threads);
    return loadText("a.ply", file(format)).scene;
  };
  const Scene scene = read("binary_little_endian", 1);
  checkNear(measure(scene).facing, {0, 0, kSide * kSide * 0.375});
  CHECK(isSame(scene, read("binary_big_endian", 8)));
  CHECK(isSame(scene, read("ascii", 8)));
}

}  // namespace
}  // namespace meshbake::test
