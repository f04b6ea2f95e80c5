# shellcheck shell=bash disable=SC2034
# The Debian packages that Farside needs, and a way to install them. For the other scripts to source.

build_packages=(
  g++ cmake ninja-build pkgconf
  libcli11-dev libdw-dev libelf-dev libfmt-dev libhwloc-dev libhwy-dev libjs-chart.js libucx-dev nlohmann-json3-dev
  tao-pegtl-dev
)
mpich_packages=(mpich libmpich-dev)
openmpi_packages=(openmpi-bin libopenmpi-dev)
test_packages=(
  gfortran libgtest-dev libgmock-dev librapidcheck-dev python3 python3-mpi4py
  chromium dpkg-dev environment-modules file git iproute2 nwchem-openmpi
)
lint_packages=(clang-format clang-tidy mypy shellcheck)

is_installed() { [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]; }

install_missing() {
  local package missing=() as_root=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so nothing is installed. The equivalents of these are needed: ${missing[*]}" >&2
    return 0
  fi
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}
