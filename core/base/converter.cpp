#include "core/base/converter.h"

#include <array>
#include <cerrno>
#include <cstdint>

namespace sandpiper {

Converter::Converter(const std::string &from, const std::string &to)
    : m_state(iconv_open(to.c_str(), from.c_str()))
{}

Converter::~Converter()
{
    if (isOpen())
        iconv_close(m_state);
}

bool Converter::isOpen() const
{
    return reinterpret_cast<std::intptr_t>(m_state) != -1;
}

void Converter::convert(std::string_view &input, std::string &output)
{
    std::array<char, 16384> buffer;
    for (bool isFull = isOpen(); isFull;) {
        char *next = const_cast<char *>(input.data()); // iconv does not write to it.
        char *free = buffer.data();
        size_t left = input.size();
        size_t room = buffer.size();
        isFull = left > 0 && iconv(m_state, &next, &left, &free, &room) == SIZE_MAX && errno == E2BIG;
        // Some encodings hold a character back, in case an accent follows.
        if (!isFull)
            iconv(m_state, nullptr, nullptr, &free, &room);
        output.append(buffer.data(), free);
        input.remove_prefix(input.size() - left);
    }
}

} // namespace sandpiper
