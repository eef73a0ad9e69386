#include "app/cli/questions.h"

#include "core/base/system/descriptor.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <memory>
#include <termios.h>
#include <unistd.h>

namespace sandpiper::cli {
namespace {

/// Whole lines, echoed or not, whatever mode the terminal was in.
class LineMode
{
public:
    LineMode(int descriptor, bool echoes)
        : m_descriptor(descriptor)
        , m_isTerminal(tcgetattr(descriptor, &m_before) == 0)
    {
        termios modes = m_before;
        modes.c_iflag |= ICRNL;
        modes.c_lflag |= ICANON | ISIG | ECHONL;
        modes.c_lflag = echoes ? modes.c_lflag | ECHO : modes.c_lflag & ~ECHO;
        if (m_isTerminal)
            tcsetattr(descriptor, TCSANOW, &modes);
    }

    LineMode(const LineMode &) = delete;

    ~LineMode()
    {
        if (m_isTerminal)
            tcsetattr(m_descriptor, TCSANOW, &m_before);
    }

private:
    int m_descriptor;
    termios m_before{};
    bool m_isTerminal;
};

std::string wordsOf(const Question &question, const char *lineEnd)
{
    std::string text = question.title;
    for (const std::string &line : split(question.text, '\n'))
        text += lineEnd + printable(line);
    return text + lineEnd;
}

Result<std::string> askOn(int terminal, const Question &question, const Call &call)
{
    // The terminal may be in raw mode.
    const std::string text = wordsOf(question, "\r\n");
    if (question.kind == Question::Kind::Notice)
        return writeAll(terminal, text, call).map([] { return std::string(); });

    const bool isTrust = question.kind == Question::Kind::Trust;
    const bool isSecret = question.kind == Question::Kind::Secret;
    // Set the mode before the prompt shows, or a quick answer would be echoed.
    const LineMode mode(terminal, !isSecret);
    SP_TRY(writeAll(terminal, std::string(trimmed(text)) + (isTrust ? "\r\nType yes or no: " : " "), call));
    std::string answer = SP_TRY(readLine(terminal, isSecret, call));
    if (isTrust && lowercase(trimmed(answer)) != "yes" && lowercase(trimmed(answer)) != "y")
        return fail(ErrorKind::Cancelled, "The key was not trusted.");
    return answer;
}

} // namespace

Result<std::string> readLine(int descriptor, bool isSecret, const Call &call)
{
    constexpr size_t maxLineLength = 8192;
    const LineMode mode(descriptor, !isSecret);
    std::string line;
    char letter = 0;
    while (line.size() < maxLineLength && SP_TRY(readSome(descriptor, {&letter, 1}, call)) > 0 && letter != '\n')
        line += letter;
    if (line.empty() && letter != '\n')
        return fail(ErrorKind::Cancelled, "Nothing was entered.");
    return line;
}

Asker terminalAsker()
{
    struct Terminal
    {
        Descriptor descriptor{open("/dev/tty", O_RDWR | O_CLOEXEC)};
        std::timed_mutex inUse; ///< Several hosts may be connecting at once.
    };
    const auto terminal = std::make_shared<Terminal>();
    if (!terminal->descriptor)
        return {};
    return [terminal](const Question &question, const Call &call) -> Result<std::string> {
        const std::unique_lock lock = SP_TRY(lockWithin(terminal->inUse, call));
        return askOn(terminal->descriptor.get(), question, call);
    };
}

Result<std::string> tellOnStandardError(const Question &notice, const Call &call)
{
    return writeAll(STDERR_FILENO, wordsOf(notice, "\n"), call).map([] { return std::string(); });
}

} // namespace sandpiper::cli
