#pragma once

// From the input of `preview` to a model that can be drawn. Each function adds the files that it
// read to `files`, and prints its warnings.

#include <filesystem>
#include <vector>

#include "command.hpp"
#include "preview/model.hpp"

namespace meshbake::cli {

enum class Images : uint8_t { kSkip, kDecode };

/// Opens the pack, or bakes the model.
preview::Model loadInput(const Arguments& arguments, Images images,
                         std::vector<std::filesystem::path>& files);

/// Whether the input is a model, or there is --source.
bool hasSource(const Arguments& arguments);

/// That model with every number as it was imported.
preview::Model loadSource(const Arguments& arguments, std::vector<std::filesystem::path>& files);

}  // namespace meshbake::cli
