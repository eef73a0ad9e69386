#pragma once

#include <iconv.h>
#include <string>

namespace sandpiper {

/// Converts text between two of iconv's encodings.
class Converter
{
public:
    Converter(const std::string &from, const std::string &to);
    Converter(const Converter &) = delete;
    ~Converter();

    /// False if this system lacks either encoding.
    [[nodiscard]] bool isOpen() const;

    /// Appends as much as can be converted, and leaves the rest in `input`.
    void convert(std::string_view &input, std::string &output);

private:
    iconv_t m_state;
};

} // namespace sandpiper
