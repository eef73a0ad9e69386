#include "core/store/csv.h"

#include "core/base/text.h"

namespace sandpiper {

std::string withoutFormulas(std::string_view text)
{
    // Where semicolons separate cells, a spreadsheet starts a new one at each, in quotes or not.
    std::string safe;
    bool couldStartCell = true;
    for (const char c : printable(text)) {
        if (couldStartCell && contains("=+-@", {&c, 1}))
            safe += '\'';
        couldStartCell = c == ';' || (couldStartCell && (c == ' ' || c == '"'));
        safe += c;
    }
    return safe;
}

std::string csvCell(std::string_view text)
{
    return doubleQuoted(withoutFormulas(text));
}

} // namespace sandpiper
