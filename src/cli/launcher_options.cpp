#include "cli/launcher_options.hpp"

#include <array>
#include <string_view>

namespace farside::cli {
namespace {

// By their number of values. Both launchers take one dash or two. Each name has a space on either side.
constexpr std::array<std::string_view, 3> names = {
    " allow-run-as-root bind-to-core bind-to-socket bycore bynode byslot continuous d debug-daemons debug-daemons-file"
    " disable-auto-cleanup disable-hostname-propagation disable-recovery disable-x display-allocation"
    " display-devel-allocation display-devel-map display-map display-topo do-not-launch do-not-resolve enable-recovery"
    " enable-x envall envnone genvall genvnone get-stack-traces index-argv-by-rank l leave-session-attached"
    " merge-stderr-to-stdout nolocal nooversubscribe noprefix novm ordered-output oversubscribe pernode preload-binary"
    " prepend-rank print-all-exitcodes print-rank-map q quiet report-bindings report-child-jobs-separately"
    " report-state-on-timeout rr s set-cwd-to-session-dir show-progress silent-abort tag-output timestamp-output"
    " use-hwthread-cpus v verbose xml ",

    " H N add-host add-hostfile am bind-to binding bootstrap bootstrap-exec cpu-list cpu-set cpus-per-proc"
    " cpus-per-rank default-hostfile demux display envlist errfile errfile-pattern f forward-signals genvlist"
    " gpus-per-proc grr host hostfile hosts iface launch-agent launcher launcher-exec localhost machine machinefile"
    " map-by max-restarts membind nameserver npernode npersocket outfile outfile-pattern output output-filename path"
    " perhost personality pmi ppn ppr prefix preload-files prepend-pattern rank-by rankfile report-pid report-uri rf "
    "rmk"
    " runtime-options stdin timeout topolib tune usize wd wdir with-ft x xml-file xterm ",

    " env genv gmca gpmixmca mca omca pmixmca prtemca ",
};

}  // namespace

std::size_t launcher_option_length(std::span<const std::string> words) {
  const std::string_view word = words.front();
  const std::size_t dashes = word.find_first_not_of('-');
  if (dashes != 1 && dashes != 2) return 0;
  const std::size_t equals = word.find('=');
  const std::string name = ' ' + std::string(word.substr(dashes, equals - dashes)) + ' ';
  // Hydra takes NAME=VALUE as well as NAME VALUE.
  if ((name == " env " || name == " genv ") && words.size() > 1 && words[1].find('=') != std::string::npos) return 2;
  for (std::size_t values = 0; values < names.size(); ++values) {
    if (names[values].find(name) != std::string_view::npos) return equals == std::string_view::npos ? 1 + values : 1;
  }
  return 0;
}

}  // namespace farside::cli
