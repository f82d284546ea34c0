# What `tools/dev lint` needs. It is apart because its LLVM is not the one that lavapipe wants.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-22=22.1.0  # For the built-in headers, which clang-tidy needs.
  - clang-tools=22.1.0
  - ruff=0.16.9
  - shellcheck=0.11.0
