#pragma once

#include "core/terminal/emulator.h"

#include <QStringList>

namespace sandpiper::test {

/// The lines from `first` to the bottom of the screen, joined by '|'.
inline QString terminalLinesFrom(const terminal::Emulator &emulator, std::int64_t first)
{
    QStringList lines;
    for (std::int64_t number = first; number < emulator.screen().endLine(); ++number) {
        const terminal::Line &line = emulator.screen().line(number);
        lines.append(QString::fromStdString(line.text(0, line.textLength())));
    }
    return lines.join(u'|');
}

inline QString screenText(const terminal::Emulator &emulator)
{
    return terminalLinesFrom(emulator, emulator.screen().topLine());
}

inline QString screenTextWithScrollback(const terminal::Emulator &emulator)
{
    return terminalLinesFrom(emulator, emulator.screen().firstLine());
}

} // namespace sandpiper::test
