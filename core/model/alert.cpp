#include "core/model/alert.h"

namespace sandpiper {

std::string_view nameOf(Alert::Kind kind)
{
    constexpr std::array<std::string_view, Alert::kinds.size()> names = {
        "out-of-memory",  "near-limit",    "pool-nearly-full", "host-lost",
        "about-to-close", "agent-waiting", "agent-finished"};
    return names.at(kind);
}

} // namespace sandpiper
