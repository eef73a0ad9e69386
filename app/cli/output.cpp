#include "app/cli/output.h"

#include "app/cli/command_context.h"
#include "core/base/system/descriptor.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>
#include <ranges>
#include <unistd.h>

namespace sandpiper::cli {
namespace {

/// Lets through lines, tabs, backspaces and colour sequences, however the bytes are cut into pieces.
class TerminalGuard
{
public:
    std::string filter(std::string_view bytes)
    {
        std::string safe;
        for (const char c : bytes) {
            m_held += c;
            if (isUnfinished())
                continue;
            const bool isColour = m_held.size() > 2 && m_held.starts_with("\x1b[") && c == 'm';
            const bool isLayout = contains("\n\r\t\b", m_held.substr(m_held.size() - 1));
            if (isColour)
                safe += m_held;
            else if (isLayout)
                safe += printable(m_held.substr(0, m_held.size() - 1)) + c;
            else
                safe += printable(m_held);
            m_held.clear();
        }
        return safe;
    }

private:
    [[nodiscard]] bool isUnfinished() const
    {
        constexpr size_t maxColourLength = 64;
        if (m_held.starts_with("\x1b["))
            return m_held.size() < maxColourLength && m_held.find_first_not_of("0123456789;:", 2) == std::string::npos;
        const auto first = static_cast<unsigned char>(m_held.front());
        const auto last = static_cast<unsigned char>(m_held.back());
        const auto characterLength = static_cast<size_t>(std::countl_one(first));
        return m_held == "\x1b" || (last >= 0x80 && characterLength <= 4 && m_held.size() < characterLength);
    }

    std::string m_held;
};

} // namespace

Table::Table(const std::vector<std::string> &headings)
    : m_rows{headings}
{}

void Table::add(const std::vector<std::string> &cells)
{
    std::vector<std::string> &row = m_rows.emplace_back();
    for (const std::string &cell : cells)
        row.push_back(cell.empty() ? "-" : printable(cell));
}

Result<void> Table::print() const
{
    std::vector<size_t> widths(m_rows.front().size());
    for (const std::vector<std::string> &row : m_rows) {
        for (size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], displayWidth(row[column]));
    }

    std::string text;
    for (const std::vector<std::string> &row : m_rows) {
        for (size_t column = 0; column + 1 < row.size(); ++column)
            text += row[column] + std::string(widths[column] - displayWidth(row[column]) + 2, ' ');
        text += row.back() + "\n";
    }
    return writeAll(STDOUT_FILENO, text, {});
}

Result<void> printLine(std::string_view line)
{
    return writeAll(STDOUT_FILENO, printable(line) + "\n", {});
}

Result<void> printJson(const Json &value, int indent)
{
    // The output is ASCII only, because JSON lets through controls above 127 that some terminals obey.
    return writeAll(STDOUT_FILENO, value.dump(indent, ' ', true, Json::error_handler_t::replace) + "\n", {});
}

void printNote(std::string_view note)
{
    ignoreFailure(writeAll(STDERR_FILENO, "sandpiperctl: " + printable(note) + "\n", {}));
}

void printError(const Error &error, std::string_view subject)
{
    printNote(subject.empty() ? error.text() : std::string(subject) + ": " + error.text());
}

ImageProgressSink progressNotes()
{
    return [last = std::make_shared<std::string>()](const ImageProgress &progress) {
        std::string note = printable(progress.step);
        if (progress.total > 0)
            note += ": " + std::to_string(10 * (10 * progress.done / progress.total)) + "% of "
                    + formatSize(progress.total);
        if (std::exchange(*last, note) != note)
            printNote(note);
    };
}

void printOmissions(std::string_view heading, const std::vector<Omission> &omissions)
{
    constexpr size_t maxNamed = 100;
    for (const Omission &omission : omissions | std::views::take(maxNamed))
        printNote(fmt::format("{}: {}{}{}", heading, printable(omission.file), omission.file.empty() ? "" : ": ",
                              omission.reason));
    if (omissions.size() > maxNamed)
        printNote(fmt::format("{}: {} more.", heading, omissions.size() - maxNamed));
}

int reportOmissions(std::string_view remarkHeading, std::string_view lossHeading,
                    const std::vector<Omission> &omissions)
{
    const std::vector<Omission> losses = lossesAmong(omissions);
    printOmissions(remarkHeading, remarksAmong(omissions));
    printOmissions(lossHeading, losses);
    return losses.empty() ? succeeded : failed;
}

Result<void> withForceHint(Result<void> outcome)
{
    if (failedWith(outcome, ErrorKind::Exists))
        outcome.error().remedy = "Add --force to replace it.";
    return outcome;
}

std::string typeName(FileType type)
{
    static constexpr std::array names = {"file", "dir", "link", "other"};
    return names.at(static_cast<size_t>(type));
}

void noteManager(const SessionInfo &session)
{
    if (!session.manager.empty())
        printNote(session.manager + " manages this container. It will not record this action or count it as use.");
}

Result<void> askPermission(const std::string &question, const std::string &loss, const Call &call)
{
    if (!isatty(STDIN_FILENO))
        return withReason(ErrorReason::NeedsConsent, fail(ErrorKind::Denied, question + " " + loss, {},
                                                          "Nothing was done: add --yes to go ahead."));

    SP_TRY(writeAll(STDERR_FILENO, printable(loss) + "\n" + question + " [y/N] ", call));
    std::array<char, 256> line;
    const size_t length = SP_TRY(readSome(STDIN_FILENO, line, call));
    const std::string answer = lowercase(trimmed({line.data(), length}));
    if (answer != "y" && answer != "yes")
        return fail(ErrorKind::Cancelled, "Nothing was done.");
    return {};
}

ByteSink untrustedOutput(int descriptor, const Call &call)
{
    if (!isatty(descriptor))
        return [descriptor, call](std::string_view bytes) { return writeAll(descriptor, bytes, call); };
    return [descriptor, call, guard = TerminalGuard()](std::string_view bytes) mutable {
        return writeAll(descriptor, guard.filter(bytes), call);
    };
}

Result<void> printUnit(std::string_view unitTemplate)
{
    // Inside its quotes, systemd gives a meaning to each of these.
    std::string program = SP_TRY(realPath("/proc/self/exe"));
    for (const auto &[special, escaped] : {std::pair("\\", "\\\\"), {"\"", "\\\""}, {"%", "%%"}})
        program = replacedAll(program, special, escaped);
    return writeAll(STDOUT_FILENO, replacedAll(std::string(unitTemplate), "@program@", program), {});
}

} // namespace sandpiper::cli
