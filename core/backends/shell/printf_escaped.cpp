#include "core/backends/shell/printf_escaped.h"

#include <fmt/format.h>

namespace sandpiper {

std::string printfEscaped(std::string_view bytes)
{
    std::string format;
    for (const unsigned char c : bytes) {
        const bool plain = c >= ' ' && c < 0x7f && c != '%' && c != '\\';
        format += plain ? std::string(1, c) : fmt::format("\\{:03o}", c);
    }
    return format;
}

} // namespace sandpiper
