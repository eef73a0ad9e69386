#include "core/review/first_names.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace sandpiper {

std::string firstNames(std::vector<std::string> names)
{
    constexpr size_t maxNamed = 5;
    const std::string more = names.size() > maxNamed ? fmt::format(" and {} more", names.size() - maxNamed) : "";
    names.resize(std::min(names.size(), maxNamed));
    return printable(joined(names, ", ")) + more;
}

} // namespace sandpiper
