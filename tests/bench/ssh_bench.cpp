#include "tests/bench/ssh_bench.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "tests/bench/long_line.h"
#include "tests/bench/probed_window.h"
#include "tests/support/desk.h"

#include <QCoreApplication>

namespace sandpiper::test {
namespace {

constexpr int transferRounds = 5;

class SshBench
{
public:
    SshBench(Figures &figures, std::string kind)
        : m_figures(figures)
        , m_kind(std::move(kind))
    {}

    Result<void> run()
    {
        if (const std::string missing = m_desk.addHost(m_kind); !missing.empty())
            return fail(ErrorKind::Unsupported, missing);
        SP_TRY(runProgram(
            "sh", {"-ec", "cd $0; head -c 256M /dev/urandom >large; mkdir many; cd many; seq 10000 | xargs touch",
                   m_memory.path()}));
        // With no distance to hide it, what counts is that libssh2 ciphers 16 bytes at a time.
        SP_TRY(compareWithSftp("on loopback"));
        {
            const LongLine line(m_desk.sshd().port(), {20ms});
            goThrough(line);
            // Both uploads are held to the window that the server gives, and so come out nearly equal.
            SP_TRY(compareWithSftp("at 20 ms"));
        }
        const LongLine slowLine(m_desk.sshd().port(), {20ms, 2.0 * mebibyte});
        goThrough(slowLine);
        return measureTyping();
    }

private:
    std::string inMemory(const char *name) const { return m_memory.filePath(name).toStdString(); }

    void goThrough(const LongLine &line)
    {
        m_desk.sshd().configure(fmt::format("Port {}\nHostKeyAlias [127.0.0.1]:{}", line.port(), m_desk.sshd().port()));
    }

    Result<void> compareWithSftp(const std::string &where)
    {
        const std::string large = inMemory("large");
        const std::string copy = inMemory("copy");
        SP_TRY(
            compare("Download 256 MiB " + where, {"get", m_kind + "/host", large, copy}, "get " + large + " " + copy));
        SP_TRY(compare("Upload 256 MiB " + where, {"put", m_kind + "/host", large, copy}, "put " + large + " " + copy));
        return compare("List 10,000 files " + where, {"ls", m_kind + "/host", inMemory("many")},
                       "ls -l " + inMemory("many"));
    }

    /// Both as whole programs, from their start to their end, in turns.
    Result<void> compare(const std::string &what, const std::vector<std::string> &arguments, const std::string &batch)
    {
        writeFile(m_desk.scratch("batch"), batch + "\n");
        QStringList ours = {("SANDPIPER_HOME=" + m_desk.scratch("sandpiper")).c_str(),
                            QCoreApplication::applicationDirPath() + "/sandpiperctl"};
        std::ranges::transform(arguments, std::back_inserter(ours), QString::fromStdString);
        // ssh makes its error stream non-blocking, so sftp drops lines if its output shares that pipe.
        const QStringList theirs = {"sh",
                                    "-c",
                                    R"(exec sftp "$@" 2>/dev/null)",
                                    "sh",
                                    "-F",
                                    m_desk.sshd().configFile().c_str(),
                                    "-b",
                                    m_desk.scratch("batch").c_str(),
                                    "box"};

        std::array<Samples, 2> times;
        for (int round = 0; round < 2 * transferRounds; ++round) {
            QFile::remove(inMemory("copy").c_str());
            const double began = microsecondsNow();
            const std::string said = SP_TRY(runProgram("env", round % 2 == 0 ? ours : theirs));
            times[round % 2].push_back((microsecondsNow() - began) / 1000);
            if (arguments.front() != "ls")
                SP_TRY(runProgram("cmp", {inMemory("large").c_str(), inMemory("copy").c_str()}));
            else if (split(said, '\n').size() < 10'000)
                return fail(ErrorKind::Failed, "A listing was not whole.", said.substr(0, 300));
        }
        m_figures.reportRatio((m_kind + ": " + what).c_str(), "ms", times[0], "sftp", times[1], 1);
        return {};
    }

    static Samples echoTimes(TerminalChannel &terminal)
    {
        Samples times;
        for (int key = 0; key < 30; ++key) {
            sleepFor(70ms, {});
            const double began = microsecondsNow();
            ignoreFailure(terminal.write("%", {}));
            readUntil(terminal, "%");
            times.push_back((microsecondsNow() - began) / 1000);
        }
        return times;
    }

    Result<void> measureTyping()
    {
        const auto session = SP_TRY(m_desk.create(m_kind));
        const auto terminal = SP_TRY(session->openTerminal({}, {}));
        readUntil(*terminal, "# ");
        const Samples idle = echoTimes(*terminal);
        for (const bool isUpload : {false, true}) {
            const std::jthread transfer([&](const std::stop_token &stop) {
                const ByteSink drop = [](std::string_view) { return Result<void>(); };
                ignoreFailure(
                    isUpload ? session->write(inMemory("copy"), Content::of(std::string(32 * mebibyte, 'x')), {stop})
                             : session->read(inMemory("large"), Files::wholeFile, drop, {stop}));
            });
            sleepFor(1s, {});
            const std::string what = m_kind + ": A key's echo during " + (isUpload ? "an upload" : "a download");
            m_figures.reportRatio(what.c_str(), "ms", echoTimes(*terminal), "on the idle line", idle, 5);
        }
        return {};
    }

    Figures &m_figures;
    std::string m_kind;
    QTemporaryDir m_memory{"/dev/shm/sandpiper-bench"}; ///< So that no disk is measured.
    Desk m_desk;
};

} // namespace

Result<void> measureSsh(Figures &figures)
{
    SP_TRY(SshBench(figures, "ssh").run());
    return SshBench(figures, "ssh-system").run();
}

} // namespace sandpiper::test
