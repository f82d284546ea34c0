#pragma once

// What the benchmark's sections share. Each section measures, and prints its tables.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "baseline/baseline.hpp"
#include "meshbake/bake.hpp"
#include "meshbake/unpack.hpp"
#include "table.hpp"
#include "timing.hpp"

namespace meshbake::bench {

struct Model {
  std::filesystem::path path;
  std::string name;
  std::string format;  ///< OBJ, glTF, FBX, and so on.
};

using Words = std::vector<std::string>;

class Bench {
 public:
  std::filesystem::path folder;
  Words filters;  ///< If any, only models and generated inputs whose name holds one.
  int runs = 3;
  bool cpu_time = false;  ///< Take processor time for runs on one thread.
  double scale = 1;       ///< Multiplies the size of every generated input.
  bool quick = false;     ///< Leave out Draco, --effort max, and LOD of awkward inputs.
  Chart chart;

  /// Makes a scratch folder, which the destructor removes.
  Bench();
  ~Bench();
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;

  /// The models under `folder`, by name. Those in a folder with .zst files are unpacked copies.
  const std::vector<Model>& models();

  [[nodiscard]] bool wants(std::string_view name) const;
  [[nodiscard]] std::string scratch(std::string_view name) const { return scratch_ / name; }
  [[nodiscard]] size_t scaled(size_t count) const;

  /// The time of a run on one thread.
  [[nodiscard]] double serial(const Cost& cost) const {
    return cpu_time ? cost.cpu_seconds : cost.seconds;
  }
  /// The time of `body` with the library held to one thread.
  [[nodiscard]] double timeSerial(const std::function<void()>& body,
                                  const std::function<void()>& prepare = {}) const;

  /// Runs the meshbake that lies beside the benchmark.
  [[nodiscard]] Cost meshbake(const Words& arguments, unsigned threads, int run_count) const;
  [[nodiscard]] Cost meshbake(const Words& arguments, unsigned threads) const {
    return meshbake(arguments, threads, runs);
  }
  /// The command that runs the baseline.
  [[nodiscard]] static Words baselineCommand(const std::string& model, const std::string& output);

 private:
  std::filesystem::path scratch_;
  std::optional<std::vector<Model>> models_;
};

/// Options that give the baseline's attributes and precision for this model of it.
BakeOptions optionsLike(const baseline::Model& model);

PackFile bakePack(const Scene& scene, const BakeOptions& options);
double triangleCount(const baseline::Model& model);

// On the models of a folder.
void timeSection(Bench& bench);
void qualitySection(Bench& bench);
void sizeSection(Bench& bench);
void decodeSection(Bench& bench);
void importSection(Bench& bench);
void stagesSection(Bench& bench);
void lodSection(Bench& bench);
void paceSection(Bench& bench);

// On generated inputs.
void awkwardSection(Bench& bench);
void formatsSection(Bench& bench);
void objectsSection(Bench& bench);
void scaleSection(Bench& bench);
void memorySection(Bench& bench);
void threadsSection(Bench& bench);
void batchSection(Bench& bench);

}  // namespace meshbake::bench
