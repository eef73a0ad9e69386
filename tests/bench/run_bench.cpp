#include "tests/bench/run_bench.h"

#include "core/base/text.h"
#include "tests/bench/probed_window.h"
#include "tests/support/review_desk.h"
#include "tests/support/scripted_model.h"

#include <QCoreApplication>
#include <random>
#include <unistd.h>

namespace sandpiper::test {
namespace {

constexpr int runRounds = 7;

/// It prints, in milliseconds, how late the middle one of the model's chunks was. Sandboxes share this computer's
/// clock.
constexpr const char *latencyScript = R"py(
import statistics, sys, time, urllib.request
request = urllib.request.Request(sys.argv[1] + "/clock", headers={"X-Api-Key": sys.argv[2]})
lines = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
print(statistics.median([time.monotonic_ns() - int(line) for line in lines]) / 1e6)
)py";

class RunBench
{
public:
    explicit RunBench(Figures &figures)
        : m_figures(figures)
    {}

    Result<void> measureStart()
    {
        SP_TRY(makeRepository());
        Samples ours;
        Samples theirs;
        for (int round = 0; round < runRounds; ++round) {
            const QString name = QString("round-%1").arg(round);
            ours.push_back(SP_TRY(timeToFirstOutput(control(), {"run", "--name", name, "--", "echo", "first"})));
            theirs.push_back(
                SP_TRY(timeToFirstOutput("sh", {"-c", "git worktree add -q ../" + name + " && echo first"})));
        }
        m_figures.reportRatio("Run to first output, on 20,000 files", "ms", ours, "git worktree add", theirs, 1.2);
        return {};
    }

    Result<void> measureStream()
    {
        const ScriptedModel model;
        writeFile(m_desk.scratch("small/latency.py"), latencyScript);
        const std::string direct =
            SP_TRY(shellIn(m_desk.scratch("small"),
                           "/usr/bin/python3 latency.py " + model.url().toStdString() + " " + ScriptedModel::key));
        QProcess process;
        start(process, "env",
              {QString("MODEL=") + ScriptedModel::key, control(), "run", "--project", "../small", "--key",
               "MODEL=" + model.url(), "--", "sh", "-c", "/usr/bin/python3 latency.py $MODEL_URL $MODEL"});
        if (!process.waitForFinished() || process.exitCode() != 0)
            return fail(ErrorKind::Failed, "The stream through the gateway failed.",
                        process.readAllStandardError().toStdString());
        const double brokered = process.readAll().trimmed().toDouble();
        m_figures.report(
            fmt::format("A streamed chunk through the gateway: {:.2f} ms; directly: {:.2f} ms; target under 2 more",
                        brokered, std::stod(direct)),
            brokered - std::stod(direct) < 2);
        return {};
    }

private:
    static QString control() { return QCoreApplication::applicationDirPath() + "/sandpiperctl"; }

    /// Makes 400 folders of 50 files, each of up to 8 KB of words, and packs them as a clone would be.
    Result<std::string> makeRepository()
    {
        std::mt19937 random(19);
        for (int file = 0; file < 20'000; ++file) {
            std::string text;
            for (size_t size = random() % 8000; text.size() < size;)
                text += fmt::format("name{} = value_{}(item{})\n", random() % 300, random() % 50, random() % 10);
            writeFile(m_desk.scratch(fmt::format("project/part{}/module{}/file{}.py", file / 1000, file / 50, file)),
                      text);
        }
        return shellIn(m_desk.scratch("project"),
                       "git init -q; git config gc.auto 0; git add .; git commit -qm First; git gc -q");
    }

    void start(QProcess &process, const QString &program, const QStringList &arguments)
    {
        process.setProcessEnvironment(m_desk.processEnvironment());
        process.setWorkingDirectory(m_desk.scratch("project").c_str());
        process.start(program, arguments);
    }

    Result<double> timeToFirstOutput(const QString &program, const QStringList &arguments)
    {
        // Neither should pay for writing out what the other made.
        sync();
        QProcess process;
        const double began = microsecondsNow();
        start(process, program, arguments);
        const bool hasOutput = process.waitForReadyRead(120'000);
        const double time = (microsecondsNow() - began) / 1000;
        process.waitForFinished();
        if (!hasOutput || !process.readAll().startsWith("first"))
            return fail(ErrorKind::Failed, program.toStdString() + " failed.",
                        process.readAllStandardError().toStdString());
        return time;
    }

    Figures &m_figures;
    Desk m_desk;
};

} // namespace

Result<void> measureRun(Figures &figures)
{
    RunBench bench(figures);
    SP_TRY(bench.measureStart());
    return bench.measureStream();
}

} // namespace sandpiper::test
