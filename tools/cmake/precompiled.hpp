// What nearly every source includes, to be parsed once by the compiler and by clang-tidy.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <set>
#include <span>
#include <vector>

#if __has_include(<glm/glm.hpp>)
#include <glm/glm.hpp>
#endif
