#include "core/base/units.h"
#include "tests/core/backends/contract.h"
#include "tests/support/onlooker.h"

namespace sandpiper::test {

class LifecycleContract : public Contract
{
    Q_OBJECT

    std::string summaries(Actor actor)
    {
        std::vector<std::string> all;
        for (const ActivityEvent &event : desk->activity(m_info)) {
            // The rig's cluster has no DNS, and its kubelet says so again at any moment.
            if (event.actor == actor && event.kind != ActivityKind::Gap
                && !event.summary.starts_with("MissingClusterDNS"))
                all.push_back(event.summary);
        }
        return joined(all, ", ");
    }

    bool isPooled() const { return session->info().traits->closesWhenIdle; }

    bool takesFolders() const { return session->host().createOptions().value().workspace; }

    SessionInfo m_info;

private Q_SLOTS:
    void initTestCase_data()
    {
        addHosts({"docker", "podman", "local", "sandboxd-exec", "sandboxd-run", "sandboxd-own", "ssh-docker",
                  "sandboxd-ssh", "kubernetes", "daytona"});
    }

    void stopsAndStartsKeepingItsFiles()
    {
        QCOMPARE(session->info().state, SessionState::Running);
        QCOMPARE(session->info().tool, isPooled() ? "sandboxd"s : "Sandpiper"s);
        SP_MUST(shell(*session, "echo kept >file"));

        for (const Ability ending :
             isPooled() ? std::vector{Ability::Remove} : std::vector{Ability::Stop, Ability::Kill}) {
            SP_MUST(change(ending));
            QCOMPARE(session->info().state, isPooled() ? SessionState::Closed : SessionState::Stopped);
            QVERIFY(!session->info().outOfMemory);
            SP_REFUSED(Conflict, shell(*session, "true"));
            QVERIFY(!session->openTerminal({}, {}));
            SP_MUST(change(Ability::Start));
            QCOMPARE(SP_MUST(shell(*session, "cat file")), "kept\n"s);
        }
    }

    void pausesIfItClaimsTo()
    {
        if (!session->info().abilities.has(Ability::Pause)) {
            SP_REFUSED(Unsupported, session->change(Ability::Pause, {}));
            return;
        }
        SP_MUST(shell(*session, "echo kept >file"));
        SP_MUST(change(Ability::Pause));
        QCOMPARE(session->info().state, SessionState::Paused);
        QCOMPARE(SP_MUST(contentsOf(*session, at("file"))), "kept\n"s);
        SP_MUST(change(Ability::Start));
        QCOMPARE(session->info().state, SessionState::Running);
        SP_MUST(change(Ability::Pause));
        SP_MUST(change(Ability::Stop));
        QCOMPARE(session->info().state, SessionState::Stopped);
        SP_MUST(change(Ability::Start));
        SP_MUST(change(Ability::Pause));
        SP_MUST(session->change(Ability::Remove, {}));
    }

    void removingKeepsAFolderThatTheUserSupplied()
    {
        writeFile(desk->scratch("project/mine"), "mine");
        if (!takesFolders()) {
            SP_REFUSED(Invalid, desk->create(session->info().host, {.workspace = desk->scratch("project")}));
            return;
        }
        const auto mounted = SP_MUST(desk->create(session->info().host, {.workspace = desk->scratch("project")}));
        QCOMPARE(SP_MUST(shell(*mounted, "cat mine; echo agent >theirs")), "mine"s);
        SP_MUST(mounted->change(Ability::Purge, {}));
        SP_REFUSED(NotFound, desk->reopen(mounted->info()));
        QVERIFY(QFile::exists(desk->scratch("project/mine").c_str()));
        QVERIFY(QFile::exists(desk->scratch("project/theirs").c_str()));
    }

    void refusesWhatCannotBeCreated()
    {
        const std::string host = session->info().host;
        SP_REFUSED(Exists, desk->create(host, {.name = session->info().name}));
        SP_REFUSED(Invalid, desk->create(host, {.name = "../escape"}));
        SP_REFUSED(Invalid, desk->create(host, {.runtime = "missing"}));
        if (!takesFolders())
            return;
        SP_REFUSED(NotFound, desk->create(host, {.workspace = desk->scratch("missing")}));
        const bool isRemote = host == "ssh-docker";
        const std::string home = isRemote ? desk->sshd().home() : desk->scratch("home");
        QVERIFY(QFile::link(home.c_str(), desk->scratch("disguise").c_str()));
        for (const std::string &folder : {"/"s, "/etc"s, "~"s, home, home + "/..", desk->scratch("disguise"),
                                          isRemote ? "/run"s : desk->scratch("sandpiper")})
            SP_REFUSED(Denied, desk->create(host, {.workspace = folder}));
        QCOMPARE(SP_MUST(desk->reopen(session->info()))->info().state, SessionState::Running);
    }

    void measuresWhatRuns()
    {
        if (!session->info().abilities.has(Ability::Usage)) {
            SP_REFUSED(Unsupported, session->usage({}));
            return;
        }
        SP_MUST(shell(*session, "sh -c 'while :; do :; done' >/dev/null 2>&1 &"));
        Onlooker onlooker(desk->fleet());
        onlooker.monitor().setInterest({session->info().key()});
        const auto usage = [&] { return onlooker.row(session->info().name).usage.value_or(Usage()); };
        SP_EVENTUALLY(usage().cpuPercent > 5);
        QVERIFY(usage().cpuPercent < 150);
        QVERIFY(usage().memoryBytes > 0U);
        // A cluster does not count them.
        QVERIFY(usage().processes >= 2U || session->info().host == "kubernetes");
        if (!session->info().abilities.has(Ability::Processes))
            return;
        const std::vector<Process> processes = SP_MUST(session->processes({}));
        QVERIFY(std::ranges::any_of(processes,
                                    [](const Process &process) { return contains(process.command, "while :"); }));
        QVERIFY(!SP_MUST(session->details({})).environment.empty());
    }

    void isWatchedAndItsRecordOutlivesIt()
    {
        m_info = session->info();
        const Onlooker onlooker(desk->fleet());
        SP_EVENTUALLY(onlooker.row(m_info.name).info.state == SessionState::Running);
        SP_MUST(shell(*session, "true"));
        SP_MUST(session->list(m_info.workDir, {}));
        SP_EVENTUALLY(onlooker.row(m_info.name).lastCommand.has_value());
        SP_MUST(change(isPooled() ? Ability::Remove : Ability::Stop));
        SP_EVENTUALLY(onlooker.row(m_info.name).info.can(Ability::Start).has_value());
        SP_MUST(session->change(Ability::Purge, {}));
        SP_EVENTUALLY(onlooker.row(m_info.name).info.id.empty());

        SP_EVENTUALLY(summaries(Actor::Host).ends_with("Removed"));
        // What came before the watch began is filled in a moment later.
        const std::string beginning = m_info.host == "daytona" ? "Created, Stopped, " : "Created, Started, ";
        QTRY_VERIFY2_WITH_TIMEOUT(contains(summaries(Actor::Host), isPooled() ? "Opened, Closed, " : beginning),
                                  summaries(Actor::Host).c_str(), waitTimeout);
        QVERIFY(!contains(summaries(Actor::Host), "Started, Scheduled"));
        QCOMPARE(summaries(Actor::Operator),
                 "Create from " + m_info.runtime + ", sh -c true, " + (isPooled() ? "Close" : "Stop") + ", Purge");
        QCOMPARE(summaries(Actor::Agent), ""s);
    }

    void aReadOnlyHostRefusesEveryChange()
    {
        const auto terminal = isPooled() ? nullptr : SP_MUST(session->openTerminal({}, {}));
        const std::string host = session->info().host;
        HostConfig config = desk->fleet().members().back().entry.config;
        config.readOnly = true;
        SP_MUST(desk->fleet().saveHost(config, host, {}));

        for (const Ability action : lifecycleActions) {
            const ErrorKind refusal =
                session->info().abilities.has(action) ? ErrorKind::ReadOnly : ErrorKind::Unsupported;
            QVERIFY(failedWith(session->change(action, {}), refusal));
        }
        SP_REFUSED(ReadOnly, shell(*session, "true"));
        if (terminal) {
            SP_REFUSED(ReadOnly, session->openTerminal({}, {}));
            SP_REFUSED(ReadOnly, terminal->write("touch file\n", {}));
        }
        SP_REFUSED(ReadOnly, session->write(at("file"), Content::of("x"), {}));
        SP_REFUSED(ReadOnly, desk->create(host));
        SP_REFUSED(ReadOnly, desk->fleet().forget(session->info().key()));

        QVERIFY(SP_MUST(session->list(session->info().workDir, {})).entries.empty());
        QCOMPARE(SP_MUST(desk->reopen(session->info()))->info().state, SessionState::Running);
    }
};

SP_REGISTER_TEST(LifecycleContract)

} // namespace sandpiper::test

#include "lifecycle_contract.moc"
