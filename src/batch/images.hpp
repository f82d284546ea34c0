#pragma once

// The copies of a model's images that go beside its pack. A copy is named after its source and its
// content, so models share those that are equal and can never overwrite one another's, and the old
// pack keeps its images until the new one is in place.

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "meshbake/import.hpp"
#include "reports/outcome.hpp"

namespace meshbake {

struct ImageCopy {
  std::string name;
  Array<uint8_t> bytes;
};

/// Reads the images that the materials use, and refers to their copies. One that does not exist or
/// is out of reach keeps its reference, as does one whose copy's name `is_wanted` turns down.
std::vector<ImageCopy> referToCopies(Scene& scene,
                                     const std::function<bool(const std::string&)>& is_wanted = {});

/// After referToCopies(), takes the images that it copied out of those that are listed as left out.
void unlistCopied(ImportedModel& model);

/// Where a pack's copies are: beside the file itself, if `pack` is a link.
std::filesystem::path imageFolderOf(const std::filesystem::path& pack);

/// Writes those that are not there yet, once all have passed an OutputGuard that knows `inputs`.
std::vector<StampedFile> writeCopies(std::span<const ImageCopy> copies, const std::string& pack,
                                     std::span<const StampedFile> inputs);

/// Gives an unpacked scene the images that its references lead to from the pack's folder, as far as
/// they lie under the pack's root (see ImportOptions::root). Returns the other references.
std::vector<std::string> findImagesBeside(const std::filesystem::path& pack, Scene& scene);

}  // namespace meshbake
