# The compiler that tests/fuzz/run installs into .env-fuzz/. The libraries are those of tools/dev.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22.1.0
  - compiler-rt=22.1.0
