#include "core/base/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace sandpiper {
namespace {

std::string normalised(std::string_view text, utf8proc_option_t form)
{
    if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; }))
        return std::string(text);
    utf8proc_uint8_t *result = nullptr;
    const utf8proc_ssize_t length =
        utf8proc_map(reinterpret_cast<const utf8proc_uint8_t *>(text.data()), std::ssize(text), &result, form);
    const std::unique_ptr<utf8proc_uint8_t, void (*)(void *)> owner(result, std::free);
    return length < 0 ? std::string(text) : std::string(reinterpret_cast<const char *>(result), length);
}

} // namespace

std::string toNfc(std::string_view text)
{
    return normalised(text, UTF8PROC_COMPOSE);
}

std::string toNfd(std::string_view text)
{
    return normalised(text, UTF8PROC_DECOMPOSE);
}

} // namespace sandpiper
