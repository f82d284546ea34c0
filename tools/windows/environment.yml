# The cross compiler. `tools/dev windows` installs it into .env-windows/toolchain/.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_impl_win-64=15.2.0
