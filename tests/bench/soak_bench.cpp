#include "tests/bench/soak_bench.h"

#include "core/base/system/disk.h"
#include "tests/bench/process_facts.h"
#include "tests/support/outsider.h"
#include "tests/views/window/driver.h"

#include <QApplication>

#include <unistd.h>

namespace sandpiper::test {
namespace {

constexpr int soakQuarters = 4;
constexpr Milliseconds soakQuarter = 5min;

class Soak
{
public:
    Result<void> run(Figures &figures)
    {
        if (const std::string missing = m_desk.addHost("docker") + m_desk.addHost("local"); !missing.empty())
            return fail(ErrorKind::Unsupported, missing);
        writeFile(m_desk.scratch("up.bin"), arbitraryBytes(mebibyte));
        m_driver.emplace(m_desk);

        std::vector<ProcessFacts> quarters;
        for (int used = 0; std::ssize(quarters) < soakQuarters;) {
            for (const Deadline end = Deadline::clock::now() + soakQuarter; Deadline::clock::now() < end; ++used)
                SP_TRY(useSession(used % 2 == 0 ? "docker" : "local"));
            QTest::qWait(5000);
            const ProcessFacts &facts = quarters.emplace_back(ProcessFacts::of(getpid()));
            fmt::print("       After {} sessions: {:.1f} MiB, {} threads, {} descriptors\n", used,
                       facts.residentMebibytes, facts.threads, facts.descriptors);
        }

        // The first quarter fills the caches. A few threads and connections come and go by themselves.
        const ProcessFacts &first = quarters.front();
        const auto highest = [&quarters](auto reading) { return std::ranges::max(quarters, {}, reading).*reading; };
        const double growth = highest(&ProcessFacts::residentMebibytes) / first.residentMebibytes;
        figures.report(
            fmt::format("Soak: the highest memory is {:.2f} times that after five minutes, target under 1.05", growth),
            growth < 1.05 && highest(&ProcessFacts::threads) <= first.threads + 2
                && highest(&ProcessFacts::descriptors) <= first.descriptors + 4);
        return {};
    }

private:
    [[nodiscard]] bool shows(const QString &widget, const QString &text)
    {
        return QTest::qWaitFor([&] { return m_driver->text(widget).contains(text); }, waitTimeout);
    }

    Result<void> useSession(const std::string &host)
    {
        const std::shared_ptr<SessionHandle> session = SP_TRY(m_desk.create(host));
        const QString name = session->info().name.c_str();
        const std::string copy = m_desk.scratch("down.bin");
        Driver &driver = *m_driver;
        const std::vector<std::pair<const char *, std::function<bool()>>> steps = {
            {"open", [&] { return driver.openRow("sessions", name) && driver.clickTab(SessionPage::Terminal); }},
            {"type", [&] { return driver.typeInTerminal("seq 5000; echo $((6*7))x") && shows("terminal", "42x"); }},
            {"browse", [&] { return driver.clickTab(SessionPage::Files) && driver.click("upload"); }},
            {"upload",
             [&] { return driver.chooseFile(m_desk.scratch("up.bin")) && driver.clickRow("files", "up.bin"); }},
            {"download",
             [&] { return driver.click("download") && driver.chooseFile(copy) && shows("transfers", "Saved"); }},
            {"review", [&] { return driver.clickTab(SessionPage::Changes) && shows("changes", "up.bin"); }},
            {"read", [&] { return driver.clickTab(SessionPage::Activity) && shows("activity", "up.bin"); }},
        };
        for (const auto &[step, succeeds] : steps) {
            if (!succeeds())
                return fail(ErrorKind::Failed, fmt::format("The soak could not {} on {}.", step, host));
        }

        driver.window().activateWindow();
        if (QTest::qWaitForWindowActive(&driver.window(), waitTimeout))
            QTest::keyClick(&driver.window(), Qt::Key_W, Qt::ControlModifier);
        if (driver.find("confirm") && !driver.click("confirm"))
            return fail(ErrorKind::Failed, "The soak could not close a page.");
        SP_TRY(session->change(Ability::Remove, {}));
        QFile::remove(copy.c_str());
        QTest::qWait(500);
        return {};
    }

    Desk m_desk;
    std::optional<Driver> m_driver;
};

} // namespace

Result<void> measureSoak(Figures &figures)
{
    return Soak().run(figures);
}

} // namespace sandpiper::test
