#include <cstdio>
#include <exception>
#include <fstream>

#include "../baseline.hpp"

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::fputs("usage: meshbake-baseline MODEL OUTPUT\n", stderr);
    return 2;
  }
  const std::vector<uint8_t> file = baseline::encode(baseline::build(argv[1], false));
  std::ofstream output;
  output.exceptions(std::ios::failbit | std::ios::badbit);
  output.open(argv[2], std::ios::binary);
  output.write(reinterpret_cast<const char*>(file.data()),
               static_cast<std::streamsize>(file.size()));
  output.close();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "meshbake-baseline: %s\n", error.what());
  return 1;
}
