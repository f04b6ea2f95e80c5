#include "cli/detect.hpp"

#include <algorithm>
#include <fstream>
#include <set>

#include "base/error.hpp"
#include "cli/binary.hpp"
#include "cli/installation.hpp"

namespace farside::cli {
namespace {

/// How far a script is read, and how many scripts may stand between the command and its MPI program.
constexpr std::size_t script_bytes = 16384;
constexpr int script_depth = 2;

/// The first MPI library among these names or paths, leaving out Farside's own if there is another.
std::optional<Host> host_among(const Words& libraries) {
  std::optional<Host> host;
  for (const Path library : libraries) {
    const std::string name = library.filename();
    const auto family = family_of_library(name);
    if (!family) continue;
    if (name.starts_with("libfarside")) {
      if (!host) host = Host{*family};
    } else {
      return Host{*family, library};
    }
  }
  return host;
}

/// The MPI library among the paths that a command prints.
std::optional<Host> host_printed_by(const Words& command) {
  Words paths;
  for (const std::string& line : split(output_of(command), "\n")) {
    const std::size_t start = line.find('/');
    if (start == std::string::npos) continue;
    const std::size_t arrow = line.find("=> ");
    const std::size_t path = arrow == std::string::npos ? start : arrow + 3;
    paths.push_back(absolute(Path(line.substr(path, line.rfind(" (0x") - path))));
  }
  return host_among(paths);
}

/// Asks the program's own loader, which alone knows what RPATH, LD_LIBRARY_PATH and its cache come to.
std::optional<Host> host_linked_by(const Path& program, const Binary& binary) {
  const auto loader = binary.loader();
  if (!loader || !is_executable(*loader)) return std::nullopt;
  const auto host = host_printed_by({*loader, "--list", canonical(program)});
  return host ? host : host_among(binary.needed());
}

bool is_python(const Path& program) {
  const std::string name = program.filename();
  return (name.starts_with("python") || name.starts_with("pypy")) && !name.ends_with("-config");
}

std::optional<Host> host_of_mpi4py(const Path& python) {
  return host_printed_by({python, "-c",
                          "import mpi4py; mpi4py.rc.initialize = False; import mpi4py.MPI;"
                          "print(open('/proc/self/maps').read())"});
}

/// The words of a script's first line, and of its code if that is for a shell.
Words words_of_script(const Path& script) {
  std::string text(script_bytes, '\0');
  text.resize(std::ifstream(script).read(text.data(), std::ssize(text)).gcount());
  Words lines = split(text, "\n");
  if (!lines.empty() && lines.front().starts_with("#!")) {
    lines.front().erase(0, 2);
    const auto is_shell = [](const std::string& word) { return word.ends_with("sh"); };
    if (std::ranges::none_of(split(lines.front(), " \t\r"), is_shell)) lines.resize(1);
  }
  std::erase_if(lines, [](const std::string& line) { return line.starts_with('#'); });
  return lines;
}

/// Finds the first program that uses MPI among some words, which may be whole lines for a shell.
class Search {
 public:
  std::optional<Host> among(const Words& words, int depth = 0) {
    for (const std::string& word : words) {
      Words names = split(word, " \t\n\"';&|()=");
      names.insert(names.begin(), word);
      for (const std::string& name : names) {
        if (!seen_.insert(name).second) continue;
        if (auto host = in_file(name, depth)) return host;
      }
    }
    return std::nullopt;
  }

 private:
  std::optional<Host> in_file(const std::string& name, int depth) {
    const auto program = find_program(name);
    if (!program) {
      const bool is_script = name.ends_with(".sh") && std::filesystem::is_regular_file(name, ignored_);
      return is_script ? in_script(name, depth) : std::nullopt;
    }
    const Binary binary(*program);
    if (auto host = host_linked_by(*program, binary)) return host;
    if (is_python(*program)) return host_of_mpi4py(*program);
    return binary.is_elf() ? std::nullopt : in_script(*program, depth);
  }

  std::optional<Host> in_script(const Path& script, int depth) {
    return depth < script_depth ? among(words_of_script(script), depth + 1) : std::nullopt;
  }

  std::set<std::string> seen_;
  std::error_code ignored_;
};

/// Whether a program that links no MPI could still load one, or start a program that does.
bool may_reach_mpi(const Path& program, const Binary& binary) {
  return !binary.is_elf() || is_python(program) || std::ranges::any_of(binary.imports(), [](const std::string& symbol) {
    return symbol.starts_with("exec") || symbol.starts_with("posix_spawn") || symbol == "system" || symbol == "dlopen";
  });
}

[[noreturn]] void refuse(const std::string& name, const Binary& binary) {
  if (binary.is_damaged()) fail(Fault::argument, "'{}' is damaged, or no program", name);
  if (!binary.loader()) fail(Fault::argument, "'{}' is linked statically, so Farside cannot be loaded into it", name);
  fail(Fault::argument, "'{}' is not an MPI program: it links neither MPICH's nor Open MPI's library", name);
}

Host agreed(const Host& found, std::optional<Family> chosen, const std::string& name) {
  if (chosen && *chosen != found.family) {
    fail(Fault::argument, "'{}' is linked with {}, but --mpi says {}", name, name_of(found.family), name_of(*chosen));
  }
  return found;
}

}  // namespace

Host detect_host(const Words& command, std::optional<Family> chosen) {
  const std::string& name = command.front();
  const Path program = require_program(name);
  const Binary binary(program);
  if (const auto host = host_linked_by(program, binary)) return agreed(*host, chosen, name);

  const bool is_static = binary.is_elf() && !binary.loader();
  if (!is_static && !chosen && !may_reach_mpi(program, binary)) refuse(name, binary);
  // What is found from here on is a guess, which the user's choice overrides.
  const auto host = Search().among(command);
  if (is_static && !host) refuse(name, binary);
  if (host && host->family == chosen.value_or(host->family)) return *host;
  if (chosen) return {*chosen};
  if (is_python(program)) {
    fail(Fault::argument, "'{}' cannot import mpi4py; if it loads MPI in another way, give --mpi mpich or openmpi",
         name);
  }
  return {default_family()};
}

Family detect_family(const Words& command, std::optional<Family> chosen) {
  const Path program = require_program(command.front());
  const Binary binary(program);
  if (const auto host = host_among(binary.needed())) return agreed(*host, chosen, command.front()).family;
  if (chosen && (binary.loader() || !binary.is_elf())) return *chosen;
  const auto launcher = family_of_parent_launcher();
  if (launcher && may_reach_mpi(program, binary)) return *launcher;
  return detect_host(command, chosen).family;
}

Family default_family() {
  const auto is_built = [](Family family) { return exists(library_path(family)); };
  if (std::ranges::count_if(families, is_built) == 1) return *std::ranges::find_if(families, is_built);
  if (const auto launcher = find_program("mpiexec")) {
    if (const auto family = family_of_launcher(*launcher)) return *family;
  }
  for (const Path& folder : search_path()) {
    for (const Family family : families) {
      if (launcher_in(folder, family)) return family;
    }
  }
  fail(Fault::argument, "cannot tell which MPI to use; give --mpi mpich or --mpi openmpi");
}

}  // namespace farside::cli
