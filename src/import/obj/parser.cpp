#include "import/obj/parser.hpp"

#include <oneapi/tbb/enumerable_thread_specific.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "base/parallel.hpp"
#include "compiler/hints.hpp"
#include "import/context.hpp"
#include "import/limits.hpp"
#include "import/numbers.hpp"
#include "import/polygon.hpp"
#include "import/text.hpp"

namespace meshbake::import::obj {
namespace {

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr size_t kWindowBytes = 128;  // So that small inputs have several blocks.
#else
/// Small enough that a block's text and results stay in a core's cache.
constexpr size_t kWindowBytes = size_t{128} << 10;
#endif

/// Statements of the format that say nothing about polygons.
constexpr auto kIgnored = std::to_array<std::string_view>(
    {"vp",   "cstype", "deg",    "bmat",       "step",      "parm",  "trim",     "hole",
     "scrv", "sp",     "end",    "con",        "mg",        "bevel", "c_interp", "d_interp",
     "lod",  "maplib", "usemap", "shadow_obj", "trace_obj", "ctech", "stech",    "curv2"});

bool isLineEnd(char c) {
  return c == '\n' || c == '\r';
}

bool isBlank(char c) {
  return static_cast<uint8_t>(c) <= ' ' && !isLineEnd(c);
}

bool endsWord(char c) {
  return static_cast<uint8_t>(c) <= ' ' || c == '\\';
}

/// The first line end in `text` that surely ends a statement, whatever came before `text`.
size_t firstCut(std::string_view text) {
  char last = '\\';
  for (size_t i = 0; i < text.size(); ++i) {
    if (isLineEnd(text[i]) && last != '\\') return i;
    if (static_cast<uint8_t>(text[i]) > ' ') last = text[i];
  }
  return std::string_view::npos;
}

/// Keeps one thread's results on the shelf or, with none, in a few large allocations, which take
/// far fewer page faults.
class Store {
 public:
  Store(size_t slab_bytes, Shelf* shelf) : slab_bytes_(slab_bytes), shelf_(shelf) {}

  template <class T>
  Held<T> keep(const Array<T>& values) {
    if (shelf_ != nullptr) return {values, *shelf_};
    const size_t bytes = divideUp(values.size() * sizeof(T), 8) * 8;
    if (bytes > free_.size()) free_ = slabs.emplace_back(std::max(bytes, slab_bytes_));
    T* place = reinterpret_cast<T*>(std::exchange(free_, free_.subspan(bytes)).data());
    std::copy(values.begin(), values.end(), place);
    return Held<T>({place, values.size()});
  }

  std::vector<Array<uint8_t>> slabs;

 private:
  size_t slab_bytes_;
  Shelf* shelf_;
  std::span<uint8_t> free_;
};

/// Parses one block after another, reusing its memory. The file is cut into windows of equal size;
/// a block runs from the first cut in its window to the first cut in a later one.
class BlockParser {
 public:
  explicit BlockParser(const InputFile& file) : file_(file) {}

  /// Stops after the statement that holds corner number `last_corner`.
  void parse(size_t window, size_t last_corner = SIZE_MAX) {
    block_ = {};
    positions_.clear();
    for (auto* values : {&colors_, &uvs_, &normals_}) values->clear();
    for (auto& references : corners_) references.clear();
    face_sizes_.clear();
    const char* at = load(window);
    within([&] { return lineAt(file_, statementOffset()); },
           [&] {
             while (at < end_ && corners_[kPositions].size() <= last_corner) at = statement(at);
           });
  }

  Block finish(Store& store) {
    block_.positions = store.keep(positions_);
    block_.colors = store.keep(colors_);
    block_.uvs = store.keep(uvs_);
    block_.normals = store.keep(normals_);
    for (size_t list = 0; list < kListCount; ++list) {
      if (!corners_[list].empty()) corners_[list].resize(corners_[kPositions].size(), 0);
      block_.corners[list] = store.keep(corners_[list]);
    }
    block_.size = facesSoFar();
    if (!block_.size.areTriangles()) block_.face_sizes = store.keep(face_sizes_);
    for (size_t k = 0; k < colors_.size(); ++k)
      block_.color_peaks[k % 4 / 3] = std::max(block_.color_peaks[k % 4 / 3], colors_[k]);
    return std::move(block_);
  }

  [[nodiscard]] uint64_t statementOffset() const {
    return offset_ + static_cast<uint64_t>(statement_ - asText(text_).data());
  }

 private:
  [[nodiscard]] FaceCount facesSoFar() const {
    return {static_cast<uint32_t>(face_sizes_.size()),
            static_cast<uint32_t>(corners_[kPositions].size())};
  }

  /// Extends the text to `size` bytes or the end of the file.
  std::string_view readUpTo(size_t size) {
    const size_t old_size = text_.size();
    text_.resize(std::max<uint64_t>(old_size, std::min<uint64_t>(size, file_.size() - offset_)));
    file_.read(offset_ + old_size, std::span(text_).subspan(old_size));
    return asText(text_);
  }

  /// Reads the block's text, sets end_ and returns its start.
  const char* load(size_t window) {
    constexpr size_t kLookAhead = kWindowBytes / 32;
    offset_ = window * kWindowBytes;
    text_.clear();
    text_.reserve(std::min<uint64_t>(kWindowBytes + kLookAhead, file_.size()) + kTextPadding);
    const std::string_view own = readUpTo(kWindowBytes + kLookAhead).substr(0, kWindowBytes);
    const size_t begin = window == 0 ? 0 : std::min(firstCut(own), own.size());
    size_t end = begin == own.size() ? begin : std::string_view::npos;
    for (size_t next = kWindowBytes; end == std::string_view::npos; next += kWindowBytes) {
      if (offset_ + next >= file_.size()) {
        end = text_.size();
        break;
      }
      size_t cut = firstCut(readUpTo(next + kLookAhead).substr(next));
      if (cut == std::string_view::npos) cut = firstCut(readUpTo(next + kWindowBytes).substr(next));
      if (cut != std::string_view::npos) end = next + cut;
    }
    if (end - begin > size_t{1} << 30) refuse("not an OBJ file: it has a line of over a gigabyte");
    ends_file_ = offset_ + end == file_.size();
    text_.resize(end);
    text_.resize(end + kTextPadding, '\n');
    end_ = asText(text_).data() + end;
    return asText(text_).data() + begin;
  }

  /// Skips blanks, and a backslash that continues the statement on the next line.
  [[nodiscard]] const char* skipBlanks(const char* at) const {
    for (;;) {
      while (isBlank(*at)) ++at;
      if (*at != '\\') return at;
      const char* after = at + 1;
      while (isBlank(*after)) ++after;
      if (!isLineEnd(*after)) return at;
      if (after >= end_) return after;
      at = after + (after[0] == '\r' && after[1] == '\n' ? 2 : 1);
    }
  }

  /// Moves to the next word of the statement, if there is one.
  bool nextWord(const char*& at) const {
    if (at[0] == ' ' && at[1] >= '-' && at[1] <= '9') {
      ++at;
      return true;
    }
    if (*at == '\n') return false;
    at = skipBlanks(at);
    return !isLineEnd(*at) && *at != '#';
  }

  static std::string_view wordAt(const char* at) {
    const char* end = at + 1;
    while (!endsWord(*end)) ++end;
    return {at, end};
  }

  static std::string_view restOfLine(const char* at) {
    const char* end = at;
    while (!isLineEnd(*end)) ++end;
    return {at, end};
  }

  MESHBAKE_NEVER_INLINE static const char* unusualNumber(const char* at, double& value) {
    std::string_view word = wordAt(at);
    std::optional<double> number = parseNumber(word);
    if (!number) number = parseNumber(word = word.substr(0, word.find('#')));
    if (!number) refuse("{} is not a number", quote(wordAt(at)));
    value = *number;
    return at + word.size();
  }

  /// Reads the statement's numbers, as many as fit, and returns how many.
  template <size_t kCount>
  size_t numbers(const char*& at, std::array<double, kCount>& values) const {
    size_t count = 0;
    for (; count < kCount && nextWord(at); ++count) {
      const char* end = readPlainDecimal(at, values[count]);
      at = end != nullptr && static_cast<uint8_t>(*end) <= ' ' ? end
                                                               : unusualNumber(at, values[count]);
    }
    return count;
  }

  [[noreturn]] void refuseIncomplete(const char* at, std::string_view what) const {
    refuse("incomplete {}; {}", what,
           ends_file_ && at >= end_ ? "the file is truncated, so export or copy it again"
                                    : "export the model again");
  }

  const char* vertex(const char* at) {
    std::array<double, 7> values;  // NOLINT(*-member-init): only what numbers() fills is read.
    const size_t count = numbers(at, values);
    if (count < 3) refuseIncomplete(at, "vertex");
    // Half the range, so that taking an offset away cannot overflow.
    if (!(std::abs(values[0]) + std::abs(values[1]) + std::abs(values[2]) <
          std::numeric_limits<float>::max() / 2)) {
      refuse("non-finite position; delete or move the vertex and export again");
    }
    if (count >= 6) {
      colors_.resize(positions_.size() / 3 * 4, kNoColor);
      for (size_t i = 3; i < 7; ++i)
        colors_.push_back(i < count ? static_cast<float>(values[i]) : kNoColor);
    }
    for (size_t i = 0; i < 3; ++i) positions_.push_back(values[i]);
    return at;
  }

  const char* uv(const char* at) {
    std::array<double, 3> values = {};
    if (numbers(at, values) == 0) refuseIncomplete(at, "UV");
    uvs_.push_back(static_cast<float>(values[0]));
    uvs_.push_back(static_cast<float>(1 - values[1]));
    return at;
  }

  const char* normal(const char* at) {
    std::array<double, 3> values = {};
    if (numbers(at, values) < 3) refuseIncomplete(at, "normal");
    for (const double value : values) normals_.push_back(static_cast<float>(value));
    return at;
  }

  /// An index with a sign or many digits.
  MESHBAKE_NEVER_INLINE const char* unusualReference(const char* at, List list,
                                                     uint32_t& reference) const {
    int64_t index = 0;
    const auto [end, error] = std::from_chars(at + (*at == '+' ? 1 : 0), end_ + 1, index);
    if (error == std::errc::invalid_argument) {
      if (isLineEnd(*at) || isLineEnd(at[1])) refuseIncomplete(at + 1, "face");
      refuse("{} is not an index", quote(wordAt(at)));
    }
    if (error != std::errc() || index > kMaxVertices || index < -int64_t{kMaxVertices})
      refuse("index out of range: {}", quote({at, end}));
    if (index == 0 && list == kPositions)
      refuse("index 0 is not valid, because OBJ counts from 1; export the model again");
    const std::array<size_t, kListCount> counts = {positions_.size() / 3, uvs_.size() / 2,
                                                   normals_.size() / 3};
    reference = static_cast<uint32_t>(
        index < 0 ? kRelative + static_cast<int64_t>(counts[list]) + index : index);
    return end;
  }

  template <List kList>
  const char* reference(const char* at) {
    const Digits digits = leadingDigits(at);
    uint32_t value = digits.value;
    if (value != 0 && !isDigit(at[digits.count])) {
      at += digits.count;
    } else {
      at = unusualReference(at, kList, value);
    }
    Array<uint32_t>& references = corners_[kList];
    if (kList != kPositions && references.size() + 1 != corners_[kPositions].size()) {
      references.resize(corners_[kPositions].size() - 1, 0);
    }
    references.push_back(value);
    return at;
  }

  const char* face(const char* at) {
    const size_t first = corners_[kPositions].size();
    while (nextWord(at)) {
      at = reference<kPositions>(at);
      if (*at == '/') {
        ++at;
        if (*at != '/' && !endsWord(*at)) at = reference<kUvs>(at);
        if (*at == '/') at = endsWord(at[1]) ? at + 1 : reference<kNormals>(at + 1);
      }
      if (!endsWord(*at) && *at != '#') refuse("{} is not an index", quote(wordAt(at)));
    }
    const size_t size = corners_[kPositions].size() - first;
    if (at >= end_ && ends_file_) checkLastFace(at, first);
    if (size >= 3) {
      face_sizes_.push_back(static_cast<uint32_t>(size));
      checkPolygonSize(size);
    } else {
      ++(size == 2 ? block_.line_count : block_.point_count);
      for (auto& references : corners_) references.resize(std::min(references.size(), first));
    }
    return at;
  }

  /// With no line end after it, a face that is short of corners or of references was cut off.
  void checkLastFace(const char* at, size_t first) const {
    const size_t end = corners_[kPositions].size();
    const auto stops_early = [&](const Array<uint32_t>& references) {
      return references.size() > first && references.size() < end;
    };
    if (end - first < 3 || std::ranges::any_of(corners_, stops_early)) refuseIncomplete(at, "face");
  }

  void paint(std::string_view digits) {
    const auto vertex_count = static_cast<uint32_t>(positions_.size() / 3);
    if (block_.paint.empty() || block_.paint.back().vertex_count != vertex_count)
      block_.paint.push_back({vertex_count, {}});
    for (; digits.size() >= 8; digits.remove_prefix(8)) {
      const std::optional<uint32_t> color = parseInteger<uint32_t>(digits.substr(0, 8), 16);
      if (!color) return;
      block_.paint.back().colors.push_back(*color);
    }
  }

  /// The rest of a statement, with its continuation lines and without its comment.
  std::string argument(const char*& at) const {
    std::string text;
    for (;;) {
      const std::string_view line = restOfLine(at);
      at += line.size();
      const std::string_view part = trim(withoutComment(line));
      text += part;
      if (!part.ends_with('\\') || at >= end_) return std::string(trim(text));
      text.pop_back();
      at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
    }
  }

  const char* otherStatement(const char* at) {
    const std::string_view word = wordAt(at);
    at += word.size();
    const auto add = [&](Statement::Kind kind) {
      block_.statements.push_back({kind, facesSoFar(), argument(at)});
    };
    if (word == "o") {
      add(Statement::kObject);
    } else if (word == "g") {
      add(Statement::kGroup);
    } else if (word == "usemtl") {
      add(Statement::kMaterial);
    } else if (word == "mtllib") {
      add(Statement::kLibrary);
    } else if (word == "s") {
      const std::string text = argument(at);
      const uint32_t group = parseInteger<uint32_t>(text).value_or(text == "on" ? 1 : 0);
      block_.smoothing.push_back({facesSoFar().faces, group});
    } else if (word == "l" || word == "p" || word == "curv" || word == "surf") {
      ++(word == "l" ? block_.line_count : word == "p" ? block_.point_count : block_.curve_count);
      argument(at);
    } else if (std::ranges::find(kIgnored, word) != kIgnored.end()) {
      argument(at);
    } else if (block_.unknown_word.empty()) {
      block_.unknown_word = word.substr(0, 40);
      block_.unknown_offset = statementOffset();
    }
    return at;
  }

  /// Reads one statement, or skips what comes before one.
  const char* statement(const char* at) {
    statement_ = at;
    if (at[0] == 'f' && endsWord(at[1])) {
      at = face(at + 1);
    } else if (at[0] == 'v' && endsWord(at[1])) {
      at = vertex(at + 1);
    } else if (at[0] == 'v' && at[1] == 't' && endsWord(at[2])) {
      at = uv(at + 2);
    } else if (at[0] == 'v' && at[1] == 'n' && endsWord(at[2])) {
      at = normal(at + 2);
    } else if (static_cast<uint8_t>(*at) <= ' ') {
      if (*at == 0 && std::all_of(at, at + 16, [](char c) { return c == 0; })) {
        refuse("a run of zero bytes: this is not an OBJ file, or it is damaged");
      }
      return at + 1;
    } else if (std::string_view(at, 3) == kUtf8Mark) {
      return at + 3;
    } else if (std::string_view(at, 6) == "#MRGB ") {
      paint(trim(restOfLine(at + 6)));
    } else if (*at != '#') {
      at = otherStatement(at);
    }
    while (!isLineEnd(*at)) ++at;
    return at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1);
  }

  const InputFile& file_;
  Array<uint8_t> text_;  ///< From offset_ in the file, padded with line ends from end_ on.
  uint64_t offset_ = 0;
  const char* end_ = nullptr;
  const char* statement_ = nullptr;
  bool ends_file_ = false;

  Block block_;
  Array<double> positions_;
  Array<float> colors_;
  Array<float> uvs_;
  Array<float> normals_;
  std::array<Array<uint32_t>, kListCount> corners_;
  Array<uint32_t> face_sizes_;
};

}  // namespace

ParsedFile parse(const InputFile& file, Shelf* shelf) {
  ParsedFile parsed;
  parsed.is_shelved = shelf != nullptr;
  parsed.blocks.resize(divideUp(file.size(), kWindowBytes));
  tbb::enumerable_thread_specific<Store> stores(std::min<size_t>(file.size(), size_t{64} << 20),
                                                shelf);
  tbb::enumerable_thread_specific<BlockParser> parsers(std::cref(file));
  parallelFor(parsed.blocks.size(), [&](size_t window) {
    BlockParser& parser = parsers.local();
    parser.parse(window);
    parsed.blocks[window] = parser.finish(stores.local());
  });
  for (Store& store : stores) std::ranges::move(store.slabs, std::back_inserter(parsed.storage));
  return parsed;
}

std::string lineAt(const InputFile& file, uint64_t offset) {
  uint64_t feeds = 0;
  uint64_t returns = 0;
  Array<uint8_t> text;
  for (uint64_t begin = 0; begin < offset; begin += kWindowBytes) {
    text.resize(std::min<uint64_t>(kWindowBytes, offset - begin));
    file.read(begin, text);
    feeds += static_cast<uint64_t>(std::ranges::count(text, '\n'));
    if (feeds == 0) returns += static_cast<uint64_t>(std::ranges::count(text, '\r'));
  }
  return fmt::format("line {}", 1 + (feeds > 0 ? feeds : returns));
}

std::string lineOfCorner(const InputFile& file, size_t block, size_t corner) {
  BlockParser parser(file);
  parser.parse(block, corner);
  return lineAt(file, parser.statementOffset());
}

}  // namespace meshbake::import::obj
