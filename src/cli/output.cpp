#include "cli/output.hpp"

#include <cstdio>

#include "base/error.hpp"
#include "base/text_file.hpp"
#include "report/page.hpp"
#include "report/terminal.hpp"

namespace farside::cli {

void Output::declare(CommandLine& line) {
  line.add({"--json", &json, "FILE", "Save the results"});
  line.add({"--html", &html, "FILE", "Write them as one page with plots"});
}

void Output::check() const {
  for (const std::string& file : {json, html}) {
    if (!file.empty()) require_writable(file);
  }
  if (!json.empty() && json == html) fail(Fault::argument, "--json and --html both name {}", json);
}

void Output::write(const report::Results& results) const {
  // The files come first: a reader of the tables, such as head, may end this process.
  if (!json.empty()) write_text_file(json, report::to_json_text(results));
  if (!html.empty()) write_text_file(html, report::to_page(results));
  std::fputs(report::to_terminal_text(results).c_str(), stdout);
}

}  // namespace farside::cli
