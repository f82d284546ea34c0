#include "import/assimp/library.hpp"

#include <assimp/cimport.h>
#include <assimp/config.h>

#include <mutex>

#include "base/text.hpp"
#include "import/refusal.hpp"
#include "platform/library.hpp"

namespace meshbake::import::assimp {
namespace {

#ifdef MESHBAKE_ASSIMP_LIBRARY
void* findFunction(const std::string& name) {
  // An installed tree's copy has names of its own: see tools/cmake/BundleLibraries.cmake.
  static const platform::Library bundled("libmeshbake-assimp.so");
  static const platform::Library library =
      bundled ? bundled : platform::Library(MESHBAKE_ASSIMP_LIBRARY);
  void* const function = library.find((bundled ? "meshbake_" + name : name).c_str());
  if (function == nullptr)
    refuse("this format needs " MESHBAKE_ASSIMP_LIBRARY
           ", which cannot be loaded; install meshbake again");
  return function;
}

#define MESHBAKE_ASSIMP(function) reinterpret_cast<decltype(&(function))>(findFunction(#function))
#else
#define MESHBAKE_ASSIMP(function) (&(function))
#endif

/// A line of the log is like "Error, T0: OFF: Vertex index is out of range".
void noteComplaint(const char* line, char* complaints) {
  auto& list = *reinterpret_cast<std::set<std::string>*>(complaints);
  const std::string_view text = line;
  const bool skips =
      text.starts_with("Warn") && text.find("Unable to find geometry") != std::string_view::npos;
  if (text.starts_with("Error") || skips) list.emplace(trim(text.substr(text.find(':') + 1)));
}

}  // namespace

Reading read(std::string_view file, const char* extension) {
  if (file.size() > UINT32_MAX)
    refuse("it is larger than the limit of 4 GiB for its format; export it as GLB or PLY");
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  Reading reading = {{nullptr, MESHBAKE_ASSIMP(aiReleaseImport)}, {}};
  const std::unique_ptr<aiPropertyStore, void (*)(aiPropertyStore*)> settings(
      MESHBAKE_ASSIMP(aiCreatePropertyStore)(), MESHBAKE_ASSIMP(aiReleasePropertyStore));
  for (const char* name :
       {AI_CONFIG_IMPORT_NO_SKELETON_MESHES, AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES})
    MESHBAKE_ASSIMP(aiSetImportPropertyInteger)(settings.get(), name, 1);

  const aiLogStream log = {noteComplaint, reinterpret_cast<char*>(&reading.complaints)};
  MESHBAKE_ASSIMP(aiAttachLogStream)(&log);
  reading.scene.reset(MESHBAKE_ASSIMP(aiImportFileFromMemoryWithProperties)(
      file.data(), static_cast<unsigned>(file.size()), 0, extension, settings.get()));
  MESHBAKE_ASSIMP(aiDetachLogStream)(&log);
  if (reading.scene && reading.scene->mRootNode != nullptr) return reading;
  const std::string_view cause = MESHBAKE_ASSIMP(aiGetErrorString)();
  if (cause == std::bad_alloc().what()) throw std::bad_alloc();
  refuse("the file is damaged, or not a .{} file; export or copy it again (Assimp says {})",
         extension, quote(cause));
}

}  // namespace meshbake::import::assimp
