// The report for a terminal.
#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "formats/formats.hpp"
#include "symbols/printable.hpp"
#include "words.hpp"

namespace tenure::report {
namespace {

constexpr std::size_t kCallersShown = 6;
constexpr std::size_t kHoldersShown = 4;
constexpr std::size_t kHolderCallersShown = 2;
constexpr std::size_t kSuspectsShown = 10;
constexpr std::size_t kSparkLength = 10;

enum Colour { kBold = 1, kFaint = 2, kRed = 31, kGreen = 32, kYellow = 33 };

bool starts_character(char c) { return (c & 0xc0) != 0x80; }

std::size_t width_of(const std::string& text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

// Where a character starts.
std::size_t offset_of(const std::string& text, std::size_t character) {
  std::size_t at = 0;
  while (at < text.size() && (!starts_character(text[at]) || character-- != 0)) ++at;
  return at;
}

std::string cut_end(const std::string& text, std::size_t width) {
  if (width_of(text) <= width) return text;
  return width < 2 ? "" : text.substr(0, offset_of(text, width - 1)) + "…";
}

// A path loses its first directories, but never its file's name and line.
std::string cut_path(std::string path, std::size_t width) {
  for (std::size_t slash = 0;
       width_of(path) > width && (slash = path.find('/', 4)) != std::string::npos;) {
    path = "…" + path.substr(slash);
  }
  return path;
}

std::string sparkline(const Finding& finding) {
  constexpr const char* bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string line;
  for (std::size_t i = 1; i <= kSparkLength && !finding.curve.empty(); ++i) {
    const std::uint64_t count = finding.curve[i * finding.curve.size() / kSparkLength - 1];
    line += bars[(8 * count + finding.count - 1) / finding.count];
  }
  return line;
}

class Printer {
 public:
  Printer(std::ostream& out, const Report& report, const TextStyle& style)
      : out_(out), report_(report), style_(style) {}

  void print() {
    paragraph("", summary(report_));
    for (const Violation& fault : report_.violations) violation(fault);
    const std::size_t shown =
        style_.all ? report_.findings.size()
                   : std::min(report_.findings.size(), report_.leaks() + kSuspectsShown);
    for (std::size_t i = 0; i < shown; ++i) finding(report_.findings[i]);
    if (shown < report_.findings.size()) {
      out_ << '\n';
      paragraph("", counted(report_.findings.size() - shown, "smaller suspect") +
                        " left out; --all shows them.");
    }
    brief(paint("FIXED", kGreen), report_.fixed);
    brief(paint("KNOWN", kFaint), report_.known);
    notes();
  }

 private:
  std::string paint(const std::string& text, Colour colour) const {
    return style_.colour ? absl::StrFormat("\x1b[%dm%s\x1b[0m", colour, text) : text;
  }

  // Wraps at spaces, and hangs further lines under the first.
  void paragraph(const std::string& lead, const std::string& text) {
    const std::size_t room = style_.columns - std::min(lead.size(), style_.columns / 2);
    out_ << lead;
    std::size_t used = 0;
    for (const absl::string_view piece : absl::StrSplit(text, ' ')) {
      const std::string word = cut_path(short_path(std::string(piece)), room);
      if (used != 0 && used + 1 + width_of(word) > room) {
        out_ << '\n' << std::string(style_.columns - room, ' ');
        used = 0;
      }
      out_ << (used != 0 ? " " : "") << cut_end(word, room);
      used += (used != 0 ? 1 : 0) + width_of(word);
    }
    out_ << '\n';
  }

  // `before` and `after` are never cut.
  void frame(const char* label, const std::string& where, const std::string& function,
             const std::string& before = "", const std::string& after = "") {
    const std::size_t around = width_of(before) + width_of(after);
    const std::size_t room = style_.columns - 16 - std::min(around, style_.columns - 16);
    const std::string name = printable(function);
    const std::string path = cut_path(where, room - std::min(width_of(name), room / 2));
    const std::string shown = cut_end(name, room - std::min(width_of(path), room));
    out_ << absl::StrFormat("  %10s  ", label) << before << paint(path, kBold)
         << (shown.empty() ? "" : "  ") << shown << after << '\n';
  }

  // The first few items, unless all were asked for.
  template <class Item, class Print>
  void some(const std::vector<Item>& items, std::size_t most, const char* further,
            Print print_one) {
    const std::size_t shown = style_.all ? items.size() : std::min(items.size(), most);
    for (const Item& item : std::span(items).first(shown)) print_one(item);
    if (shown < items.size() && further != nullptr) {
      paragraph(std::string(14, ' '), "and " + counted(items.size() - shown, further));
    }
  }

  void callers(const std::vector<const Location*>& stack, std::size_t most, const char* further) {
    some(stack, most, further, [&](const Location* at) { frame("from", place(*at), at->name); });
  }

  void link(const char* label, const std::string& margin, const Link& link) {
    const std::string objects = margin + objects_of(link);
    const std::string created = objects + ", created at ";
    if (16 + width_of(created + cut_path(place(link.site), 0)) <= style_.columns) {
      return frame(label, place(link.site), "", created);
    }
    out_ << absl::StrFormat("  %10s  ", label) << cut_end(objects, style_.columns - 14) << '\n';
    frame("", place(link.site), "", margin.empty() ? "from " : "│  from ");
  }

  void holder(const Holder& holder, const Finding& finding) {
    frame("held at", place(holder.site), holder.name, "",
          " (" + counted(holder.count, "ref") + ")");
    if (holder.stack != finding.stack) callers(holder.stack, kHolderCallersShown, nullptr);
    for (const Link& owner : holder.chain) {
      link("inside", "", owner);
      if (owner.held_at) frame("", place(*owner.held_at), owner.held_at->function, "└ held at ");
    }
  }

  void loop(const std::vector<Link>& links) {
    for (std::size_t i = 0; i < links.size(); ++i) {
      link(i == 0 ? "loop" : "", i == 0 ? "┌> " : "│  ", links[i]);
      const bool last = i + 1 == links.size();
      const Site held_at = links[last ? 0 : i + 1].held_at.value_or(Site());
      frame("holds at", place(held_at), held_at.function, last ? "└─── " : "│    ");
    }
  }

  // A site knows its function's bare name, which for a lambda says nothing.
  void creation(const Origin& origin) {
    const bool bare = origin.site.function != "operator()" || origin.function.empty();
    frame("created at", place(origin.site),
          bare ? origin.site.function : symbols::plain_name(origin.function));
  }

  void heading(const std::string& tag, Colour colour, const std::string& title, std::string aside) {
    const std::size_t room = std::min<std::size_t>(style_.columns, 100) - tag.size() - 2;
    if (width_of(title) + 2 + width_of(aside) > room) aside.clear();
    out_ << '\n' << paint(tag, colour) << "  " << paint(cut_end(title, room), kBold);
    if (!aside.empty()) out_ << std::string(room - width_of(title) - width_of(aside), ' ') << aside;
    out_ << '\n';
  }

  void finding(const Finding& finding) {
    const char* change = finding.change == Change::added   ? "NEW "
                         : finding.change == Change::worse ? "WORSE "
                                                           : "";
    heading(change + std::string(finding.leak ? "LEAK" : "SUSPECT"), finding.leak ? kRed : kYellow,
            headline(finding),
            sparkline(finding) + (finding.rate.empty() ? "" : "  " + finding.rate));
    paragraph("  ", printable(finding.why));
    if (finding.change == Change::worse)
      paragraph("  ", "There were " + number(finding.previous_count) + " before.");
    if (report_.runs.size() > 1) {
      paragraph("  ", absl::StrFormat("Found in %s of %s runs; worst in %s", number(finding.runs),
                                      number(report_.runs.size()),
                                      printable(report_.runs[finding.run].path)));
    }
    creation(finding);
    callers(finding.stack, kCallersShown, "more caller");
    some(finding.holders, kHoldersShown, "more holder",
         [&](const Holder& h) { holder(h, finding); });
    loop(finding.loop);
    some(finding.requests, kHoldersShown, "more line", [&](const Request& request) {
      frame("asked at", place(request.site), request.site.function, "",
            " (" + counted(request.count, "call") + ")");
    });

    std::vector<std::string> labels;
    for (const Example& example : finding.examples) {
      if (!example.label.empty()) labels.push_back('"' + printable(example.label) + '"');
    }
    if (!labels.empty()) paragraph("     such as  ", absl::StrJoin(labels, ", "));
    if (!finding.evidence.empty())
      paragraph("    evidence  ", absl::StrJoin(finding.evidence, ", "));
  }

  void violation(const Violation& violation) {
    for (const Violation::Case& each : violation.cases) {
      heading("VIOLATION", kRed, printable(violation.kind + " in pool \"" + violation.pool + '"'),
              counted(each.count, "time"));
      const std::vector<std::string> lines = absl::StrSplit(each.message, '\n', absl::SkipEmpty());
      for (std::size_t i = 1; i < lines.size(); ++i) {
        // What comes before a gap is a label.
        const std::string line = printable(lines[i]);
        const std::size_t gap = line.find("  ", line.find_first_not_of(' '));
        const std::size_t text =
            std::min(line.find_first_not_of(' ', gap < 25 ? gap : 0), line.size());
        paragraph(line.substr(0, text), line.substr(text));
      }
    }
  }

  void brief(const std::string& tag, const std::vector<Finding>& findings) {
    for (const Finding& finding : findings) {
      if (!finding.leak && !style_.all) continue;
      out_ << '\n' << tag << "  " << cut_end(headline(finding), style_.columns - 7) << '\n';
      creation(finding);
      if (!finding.stack.empty()) frame("from", place(*finding.stack[0]), finding.stack[0]->name);
    }
  }

  void notes() {
    if (!report_.warnings.empty() || !report_.suppressions.empty()) out_ << '\n';
    for (const Warning& warning : report_.warnings)
      paragraph("warning: ", printable(warning.message));
    for (const Suppression& line : report_.suppressions) {
      const std::string what = printable(line.place + " leak:" + line.pattern);
      paragraph(line.findings == 0 ? "unused suppression: " : "suppressed: ",
                line.findings == 0
                    ? what
                    : absl::StrFormat("%s (%s, %s) by %s", counted(line.findings, "finding"),
                                      counted(line.count, "object"), size(line.bytes), what));
    }
  }

  std::ostream& out_;
  const Report& report_;
  TextStyle style_;
};

}  // namespace

void write_text(std::ostream& out, const Report& report, const TextStyle& style) {
  Printer(out, report, style).print();
}

}  // namespace tenure::report
