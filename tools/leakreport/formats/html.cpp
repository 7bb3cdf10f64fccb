#include "formats/formats.hpp"
namespace tenure::report {
void write_html(std::ostream&, const Report&) { throw Error("no html yet"); }
}  // namespace tenure::report
