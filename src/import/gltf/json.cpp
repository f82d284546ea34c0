#include "import/gltf/json.hpp"

#include <simdjson.h>

#include <bit>
#include <cmath>
#include <limits>

#include "import/context.hpp"
#include "import/text.hpp"

namespace meshbake::import::gltf {
namespace {

namespace dom = simdjson::dom;

static_assert(JsonDocument::kPadding >= simdjson::SIMDJSON_PADDING);

dom::element unwrap(const std::array<uint64_t, 2>& element) {
  return std::bit_cast<dom::element>(element);
}

std::array<uint64_t, 2> wrap(dom::element element) {
  return std::bit_cast<std::array<uint64_t, 2>>(element);
}

}  // namespace

Json::Json(Element element, std::string_view key)
    : element_(element), key_(key), present_(!unwrap(element).is_null()) {}

void Json::refuseAs(std::string_view expected) const {
  refuse("{} {} {}; export the model again", quote(key_),
         present_ ? "should be" : "is missing, and should be", expected);
}

Json Json::operator[](std::string_view key) const {
  Json found;
  found.key_ = key;
  dom::object object;
  if (!present_ || unwrap(element_).get(object) != simdjson::SUCCESS) return found;
  // Of members with one name the last counts, as glTF says.
  for (auto member = object.begin(); member != object.end(); ++member) {
    if (member.key_equals(key)) found = {wrap(member.value()), key};
  }
  return found;
}

std::vector<Json> Json::items(size_t most) const {
  std::vector<Json> items;
  if (!present_) return items;
  dom::array array;
  if (unwrap(element_).get(array) != simdjson::SUCCESS) refuseAs("an array");
  items.reserve(std::min(array.size(), most));
  for (auto item = array.begin(); item != array.end() && items.size() < most; ++item)
    items.push_back({wrap(*item), key_});
  return items;
}

std::vector<std::pair<std::string_view, Json>> Json::members() const {
  std::vector<std::pair<std::string_view, Json>> members;
  if (!present_) return members;
  dom::object object;
  if (unwrap(element_).get(object) != simdjson::SUCCESS) refuseAs("an object");
  members.reserve(object.size());
  for (const auto [key, value] : object) members.emplace_back(key, Json(wrap(value), key));
  return members;
}

std::string_view Json::text() const {
  if (present_ && !unwrap(element_).is_string()) refuseAs("a string");
  return name();
}

std::string_view Json::name() const {
  std::string_view text;
  return present_ && unwrap(element_).get(text) == simdjson::SUCCESS ? text : "";
}

bool Json::isArray() const {
  return present_ && unwrap(element_).is_array();
}

bool Json::isObject() const {
  return present_ && unwrap(element_).is_object();
}

bool Json::isTrue() const {
  bool value = false;
  if (present_ && unwrap(element_).get(value) != simdjson::SUCCESS) refuseAs("true or false");
  return value;
}

uint32_t Json::indexOrNone(size_t count) const {
  double value = -1;
  const bool valid = present_ && unwrap(element_).get(value) == simdjson::SUCCESS && value >= 0 &&
                     value < static_cast<double>(count) && value == std::floor(value);
  return valid ? static_cast<uint32_t>(value) : MB_NONE;
}

std::string Json::dump() const {
  return present_ ? simdjson::minify(unwrap(element_)) : "";
}

uint64_t Json::size() const {
  const double value = number(-1);
  if (value < 0 || value > 0x1p48 || static_cast<double>(static_cast<int64_t>(value)) != value)
    refuseAs("a whole number from 0 to 2^48");
  return static_cast<uint64_t>(value);
}

uint32_t Json::index(size_t count) const {
  const uint64_t value = size();
  if (value >= count)
    refuse("{} refers to number {}, but there are {}; export the model again", quote(key_), value,
           count);
  return static_cast<uint32_t>(value);
}

double Json::number(double fallback) const {
  double value = fallback;
  if (present_ && (unwrap(element_).get(value) != simdjson::SUCCESS ||
                   std::abs(value) > std::numeric_limits<float>::max())) {
    refuseAs("a finite number");
  }
  return value;
}

void Json::readNumbers(std::span<double> out) const {
  dom::array array;
  if (unwrap(element_).get(array) != simdjson::SUCCESS || array.size() != out.size())
    refuseAs(fmt::format("{} numbers", out.size()));
  double* next = out.data();
  for (const dom::element item : array) {
    // JavaScript writes a NaN as null.
    if (item.is_null()) refuseAs("finite numbers");
    *next++ = Json(wrap(item), key_).number(0);
  }
}

struct JsonDocument::Tape : dom::document {};

JsonDocument::JsonDocument(Array<uint8_t> text) : tape_(std::make_unique<Tape>()) {
  // Some exporters pad a GLB's text with zeros rather than spaces.
  while (!text.empty() && text.back() == 0) text.pop_back();
  const size_t size = withoutUtf8Mark(asText(text)).size();
  const size_t begin = text.size() - size;
  text.resize(text.size() + kPadding, ' ');
  dom::parser parser;
  // For integers past 64 bits, which only extras can hold. simdjson 3 refuses them.
  [](auto& recent) {
    if constexpr (requires { recent.number_as_string(true); }) recent.number_as_string(true);
  }(parser);
  const auto error = parser.parse_into_document(*tape_, text.data() + begin, size, false).error();
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error == simdjson::UTF8_ERROR)
    refuse(
        "the JSON is not valid UTF-8; save it as UTF-8, or remove accents from names and export "
        "again");
  if (error == simdjson::STRING_ERROR) {
    refuse(
        "a name or other text in the JSON has a broken escape, such as half an emoji; rename it "
        "and export again");
  }
  if (error == simdjson::BIGINT_ERROR)
    refuse(
        "an integer past 64 bits needs simdjson 4, which this build lacks; make it text, or bake "
        "on Linux");
  if (error != simdjson::SUCCESS) {
    refuse("the JSON is damaged or truncated; export or copy the file again ({})",
           simdjson::error_message(error));
  }
}

JsonDocument::~JsonDocument() = default;

Json JsonDocument::root() const {
  return {wrap(tape_->root()), "the document"};
}

}  // namespace meshbake::import::gltf
