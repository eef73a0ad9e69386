#pragma once

#include "tests/support/checks.h"
#include "tests/support/desk.h"

#include <deque>

namespace sandpiper::test {

/// A desk whose operator answers from a script, and a server to reach from it as the host "box".
class SshFixture : public QObject
{
    Q_OBJECT

protected:
    /// Adds a row for each transport. startFor() then makes a server that needs it.
    static void addTransports()
    {
        QTest::addColumn<bool>("systemSsh");
        QTest::newRow("libssh2") << false;
        QTest::newRow("system ssh") << true;
    }

    void startFor(bool systemSsh, const std::string &lines = {})
    {
        start({.lines = (systemSsh ? RealSshd::beyondLibssh2 : "") + lines});
    }

    void start(const RealSshd::Settings &settings = {}) { sshd = std::make_unique<RealSshd>(settings); }

    [[nodiscard]] HostConfig configOf(const std::string &url = "ssh://box") const
    {
        return {"box", url, false, {{"ssh_config", sshd->configFile()}}};
    }

    [[nodiscard]] Result<std::shared_ptr<HostHandle>> save(const std::string &url = "ssh://box")
    {
        SP_TRY(desk->fleet().saveHost(configOf(url), {}, {}));
        return desk->fleet().host("box");
    }

    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> machine() { return SP_TRY(save())->find("host", {}); }

    /// Connects afresh, and leaves what each step found, or its error, in `steps`.
    [[nodiscard]] Result<std::string> test(const std::string &url = "ssh://box")
    {
        steps.clear();
        return desk->fleet().test(configOf(url), {}, {}, [this](const ConnectionStep &step) {
            steps[step.name] = step.finding ? *step.finding : "failed: " + step.finding.error().text();
        });
    }

    [[nodiscard]] std::vector<Question> asked()
    {
        const std::scoped_lock lock(m_mutex);
        return m_asked;
    }

    /// Once these have been given, every question is declined.
    void willAnswer(std::deque<std::string> answers)
    {
        const std::scoped_lock lock(m_mutex);
        m_answers = std::move(answers);
    }

    /// Forgets every password and unlocked key, as a new run of the program does.
    void sitDownAfresh()
    {
        desk = std::make_unique<Desk>([this](const Question &question, const Call &) -> Result<std::string> {
            const std::scoped_lock lock(m_mutex);
            m_asked.push_back(question);
            if (m_answers.empty())
                return fail(ErrorKind::Cancelled, "Declined.");
            std::string answer = m_answers.front();
            m_answers.pop_front();
            return answer;
        });
        m_asked.clear();
    }

    std::unique_ptr<RealSshd> sshd;
    std::unique_ptr<Desk> desk;
    std::map<std::string, std::string> steps;

private Q_SLOTS:
    void init()
    {
        SP_SKIP_IF(RealSshd::whyUnavailable());
        willAnswer({});
        sitDownAfresh();
    }

    void cleanup()
    {
        desk.reset();
        sshd.reset();
    }

private:
    std::mutex m_mutex;
    std::vector<Question> m_asked;
    std::deque<std::string> m_answers;
};

} // namespace sandpiper::test
