#include "app/cli/own_terminal.h"

#include "core/base/system/signals.h"
#include "core/base/text.h"
#include "core/terminal/output_filter.h"

#include <re2/re2.h>

#include <csignal>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

namespace sandpiper::cli {
namespace {

/// Hands every key to the sandbox's own terminal for as long as it lives.
class RawMode
{
public:
    RawMode()
        : m_active(tcgetattr(STDIN_FILENO, &m_before) == 0)
    {
        termios raw = m_before;
        cfmakeraw(&raw);
        // Text for a file or a pipe has plain line feeds, and may still end up on this terminal.
        if (!isatty(STDOUT_FILENO))
            raw.c_oflag = m_before.c_oflag;
        if (m_active)
            tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
    }
    RawMode(const RawMode &) = delete;

    ~RawMode()
    {
        if (m_active)
            tcsetattr(STDIN_FILENO, TCSADRAIN, &m_before);
    }

private:
    termios m_before{};
    bool m_active;
};

Result<void> passOutput(TerminalChannel &terminal, const ByteSink &sink, const Call &call)
{
    const SignalListener resizes({SIGWINCH}, [&](int) { ignoreFailure(terminal.resize(sizeOfOwnTerminal(), call)); });
    return pump([&terminal](std::span<char> buffer, const Call &reading) { return terminal.read(buffer, reading); },
                sink, call);
}

/// Returns where Ctrl+] is, as a control character or in one of the forms that a program may have asked for.
size_t findDetachKey(std::string_view bytes)
{
    static const RE2 key(R"((\x1d|\x1b\[93;(?:5|69|133|197)u|\x1b\[27;5;93~))", RE2::Latin1);
    re2::StringPiece found;
    return RE2::PartialMatch({bytes.data(), bytes.size()}, key, &found) ? found.data() - bytes.data()
                                                                        : std::string_view::npos;
}

std::optional<std::uint32_t> colourIn(const std::string &answers, int number)
{
    const RE2 report("\\]" + std::to_string(number) + R"(;rgb:(\w\w)\w*/(\w\w)\w*/(\w\w))", RE2::Latin1);
    std::array<std::string, 3> parts;
    return RE2::PartialMatch(answers, report, parts.data(), &parts[1], &parts[2])
               ? parseInteger<std::uint32_t>(parts[0] + parts[1] + parts[2], 16)
               : std::nullopt;
}

} // namespace

Result<size_t> readInput(std::span<char> buffer, const Call &call)
{
    return readSome(STDIN_FILENO, buffer, call);
}

TerminalSize sizeOfOwnTerminal()
{
    winsize window{};
    const bool known = (ioctl(STDIN_FILENO, TIOCGWINSZ, &window) == 0 || ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0)
                       && window.ws_col > 0 && window.ws_row > 0;
    return known ? TerminalSize{window.ws_col, window.ws_row} : TerminalSize();
}

keeper::Viewer ownViewer()
{
    keeper::Viewer viewer{.size = sizeOfOwnTerminal(), .isFile = !isatty(STDOUT_FILENO)};
    if (viewer.isFile || !isatty(STDIN_FILENO))
        return viewer;
    const RawMode raw;
    // Keys that were typed ahead are for the program, and must not be taken for answers.
    if (pollfd typed{STDIN_FILENO, POLLIN, 0}; poll(&typed, 1, 0) > 0)
        return viewer;
    // Every terminal answers the last of these queries, which ends the wait on one that ignores the others.
    const Call call = Call().within(300ms);
    ignoreFailure(writeAll(STDOUT_FILENO, "\033]10;?\033\\\033]11;?\033\\\033[c", call));
    std::string answers;
    for (char byte = 0; !(contains(answers, "\033[?") && byte == 'c') && readInput({&byte, 1}, call) == size_t(1);)
        answers += byte;
    viewer.foreground = colourIn(answers, 10).value_or(viewer.foreground);
    viewer.background = colourIn(answers, 11).value_or(viewer.background);
    return viewer;
}

Result<void> relayTerminal(TerminalChannel &terminal, const Call &call)
{
    const RawMode raw;
    const std::jthread typing([&terminal](const std::stop_token &stop) {
        const Call keys{.stop = stop};
        if (!pump(readInput, [&](std::string_view bytes) { return terminal.write(bytes, keys); }, keys))
            return;
        // Piped input has ended. A shell that is busy or just starting drops a Ctrl+D, so it is repeated.
        while (sleepFor(200ms, stop) && terminal.write("\x04", keys))
            continue;
    });
    return passOutput(terminal, [&call](std::string_view bytes) { return writeAll(STDOUT_FILENO, bytes, call); }, call);
}

Result<bool> followTerminal(TerminalChannel &terminal, AtEndOfInput atEnd, const Call &call)
{
    using Target = terminal::OutputFilter::Target;
    const RawMode raw;
    JointStop detached({call.stop});
    const std::jthread typing([&](const std::stop_token &stop) {
        const Call keys{.stop = stop};
        bool isMidLine = false;
        const auto type = [&](std::string_view bytes) -> Result<void> {
            const size_t key = findDetachKey(bytes);
            isMidLine = !bytes.ends_with('\n');
            if (key > 0)
                SP_TRY(terminal.write(bytes.substr(0, key), keys));
            if (key != std::string_view::npos)
                detached.request();
            return {};
        };
        if (!pump(readInput, type, keys) || atEnd != AtEndOfInput::SendEndOfFile || isatty(STDIN_FILENO))
            return;
        // Podman drops the last output of a program that is typed at just as it ends, so a quick one may end first. In
        // the middle of a line, the first Ctrl+D only hands over that line.
        if (sleepFor(500ms, stop))
            ignoreFailure(terminal.write(isMidLine ? "\x04\x04" : "\x04", keys));
    });

    const bool isOnTerminal = isatty(STDOUT_FILENO);
    terminal::OutputFilter filter(isOnTerminal ? Target::Terminal : Target::File);
    const auto show = [&](std::string_view bytes) { return writeAll(STDOUT_FILENO, filter.filter(bytes), call); };
    const Result<void> shown = passOutput(terminal, show, {.stop = detached.token()});
    // A program that goes on may have drawn below its cursor.
    ignoreFailure(
        writeAll(STDOUT_FILENO, filter.cleanUp() + (isOnTerminal && !shown ? "\033[999H\r\n" : ""), Call().within(1s)));
    SP_TRY(call.check());
    return failedWith(shown, ErrorKind::Cancelled) ? true : shown.map([] { return false; });
}

} // namespace sandpiper::cli
