#include "core/backends/engine/containers/tool_catalog.h"
#include "core/backends/sandboxd/known_sessions.h"
#include "core/base/system/disk.h"
#include "core/delivery/alert_targets.h"
#include "core/gate/host_policy.h"
#include "core/gate/session_terminals.h"
#include "core/permissions/rule_judge.h"
#include "core/permissions/stored_ruleset.h"
#include "core/policy/policy_history.h"
#include "core/review/review_store.h"
#include "core/review/session_restore.h"
#include "core/run/key_store.h"
#include "core/run/launch.h"
#include "core/run/login_store.h"
#include "core/service/state_store.h"
#include "core/store/alert_log.h"
#include "core/store/file_changes.h"
#include "core/store/preferences.h"
#include "core/store/program_log.h"
#include "core/store/session_figures.h"
#include "core/store/terminal_settings.h"
#include "core/store/usage_history.h"
#include "core/store/view_settings.h"
#include "core/team/console/follower.h"
#include "core/team/recorder/roster.h"
#include "core/team/shared_setup.h"
#include "core/workspace/history/origin.h"
#include "tests/support/checks.h"
#include "tests/support/review_desk.h"

namespace sandpiper::test {

/// tests/samples/0.1 holds each stored format as version 0.1 has it, and later folders those that have changed since.
/// Every later version must read all of this from those files, which never change: a new format gets a new folder.
class SamplesTest : public QObject
{
    Q_OBJECT

    [[nodiscard]] Fleet &fleet() { return m_desk->fleet(); }
    [[nodiscard]] std::string home() { return fleet().folders().data; }

    std::optional<Desk> m_desk;

private Q_SLOTS:
    void init()
    {
        m_desk.emplace();
        SP_MUST(runProgram("cp", {"-rT", SANDPIPER_RIG "/../samples/0.1", home().c_str()}));
        // A checkout's modes follow its owner's umask, but the sample checkpoints remember theirs.
        SP_MUST(runProgram("chmod", {"-R", "u=rwX,go=rX", home().c_str()}));
        SP_MUST(fleet().reload());
    }

    void cleanup() { m_desk.reset(); }

    void settings()
    {
        const std::vector<HostConfig> hosts = SP_MUST(SavedHosts(home()).load());
        const HostConfig service{
            "prod", "http://127.0.0.1:18080", false, {{"token_env", "SANDBOXD_OPERATOR_TOKEN"}}, true, "red"};
        QVERIFY((hosts == std::vector<HostConfig>{service, {"build", "tcp://build.invalid:2375", true}}));
        const HostConfig withToken{.url = service.url, .options = {{token_option::kept, "file:0123"}}};
        QCOMPARE(SP_MUST(Tokens(m_desk->environment(), home()).fetch(withToken, {})), "not-a-secret"s);

        QVERIFY((SP_MUST(loadPreferences(home())) == Preferences{2, {Alert::NearLimit}, std::chrono::days(90)}));
        QVERIFY((SP_MUST(loadViewSettings(home()))
                 == ViewSettings{
                     {"cpu"}, {"agent", "changes", "host", "project"}, {{"name", 300}}, "idle", true, "tenant", true}));
        const TerminalSettings terminal = SP_MUST(loadTerminalSettings(home()));
        QCOMPARE(std::pair(terminal.fontPixels, terminal.scrollbackLines), std::pair(15, 2000));
        QCOMPARE(engine::ToolCatalog::load(fleet().folders())->recognise({.name = "runner-7"}).tool, "our runner"s);
    }

    void policies()
    {
        QCOMPARE(SP_MUST(fleet().profiles().load("small")).limits.memory, 256 * mebibyte);
        QCOMPARE(SP_MUST(fleet().runtimes().load("reports")).pip, std::vector{"pandas==2.2.3"s});
        const Ruleset rules = SP_MUST(SP_MUST(RulesetStore(home()).named("careful")).readRules({}));
        QCOMPARE(RuleJudge(rules).decide(ToolOperation::Read, "/w/.env").action, Permission::Deny);
        QCOMPARE(RuleJudge(rules).decide(ToolOperation::Write, "/w/a").action, Permission::Ask);
    }

    void theJournal()
    {
        QCOMPARE(SP_MUST(fleet().journal().search({})).size(), 15U);
        const std::vector<ActivityEvent> found = SP_MUST(fleet().journal().search({.text = "second"}));
        QCOMPARE(found.size(), 1U);
        QCOMPARE(found[0].summary + ": " + found[0].outcome(), "sh -c 'echo second > note.txt': exit 0"s);
        QCOMPARE(found[0].actor, Actor::Operator);
    }

    void aSandboxAndItsCheckpoints()
    {
        const std::shared_ptr<SessionHandle> box = SP_MUST(SP_MUST(fleet().host("local"))->find("box", {}));
        QCOMPARE(box->info().state, SessionState::Stopped);
        QCOMPARE(box->info().memoryLimit, 256 * mebibyte);
        Workspace workspace = workspaceOf(box);
        QCOMPARE(SP_MUST(workspace.checkpoints().list()).at(1).label, "before"s);
        QCOMPARE(summaryOf(SP_MUST(workspace.compare({}, {Version::Present}, Depth::Thorough, {}))),
                 "deleted link\nmodified note.txt\n"s);
        const ObjectId copy = *SP_MUST(workspace.checkpoints().load(2)).find("note.txt")->contents;
        QCOMPARE(SP_MUST(workspace.checkpoints().contents()->get(copy, kibibyte)), "first\n"s);
    }

    void aLaterSandboxWithItsCheckpointsAndNetwork()
    {
        SP_MUST(removeTree(home() + "/sandboxes"));
        SP_MUST(runProgram("cp", {"-rT", SANDPIPER_RIG "/../samples/0.2", home().c_str()}));
        const std::shared_ptr<SessionHandle> box = SP_MUST(SP_MUST(fleet().host("local"))->find("box", {}));
        const NetworkRules network = SP_MUST(box->networkRules({}));
        QVERIFY(network.kind == NetworkAccess::Ask && network.isCut);
        QVERIFY((network.rules
                 == std::vector<NetworkRule>{{"pypi.org", false, NetworkRule::Session},
                                             {"127.0.0.1:11434", true, NetworkRule::Session}}));
        Workspace workspace = workspaceOf(box);
        QCOMPARE(SP_MUST(workspace.checkpoints().list()).at(1).label, "before"s);
        const ObjectId copy = *SP_MUST(workspace.checkpoints().load(2)).find("note.txt")->contents;
        QCOMPARE(SP_MUST(workspace.checkpoints().contents()->get(copy, kibibyte)), "first\n"s);
    }

    void anAgentsWork()
    {
        SP_MUST(runProgram("cp", {"-rT", SANDPIPER_RIG "/../samples/0.2", home().c_str()}));
        const std::shared_ptr<SessionHandle> box = SP_MUST(SP_MUST(fleet().host("local"))->find("agent", {}));
        const Work work = SP_MUST(box->host().workOf(box->info().id).load());
        QCOMPARE(work.agentTitle + " on " + work.branch, "Codex on sandpiper/agent"s);
        QCOMPARE(work.terminals.at(0).exitCode, 3);
        QCOMPARE(SP_MUST(box->terminals().text(1, keeper::Extent::Screen, {})), "Finished\n"s);
        QCOMPARE(SP_MUST(run::Launch::load(*box)).keyUrls.at("MODEL"), "https://model.invalid/v1"s);
        QCOMPARE(SP_MUST(run::KeyStore(m_desk->environment(), home()).fetch("MODEL", {})), "not-a-secret"s);
        const KnownAgent codex = agentFor("codex", SP_MUST(loadKnownAgents(home())));
        QCOMPARE(SP_MUST(run::LoginStore(fleet().folders()).load(codex)).at(".codex/auth.json"), "not-a-secret\n"s);

        Workspace workspace = workspaceOf(box);
        const ObjectId borrowed = *SP_MUST(workspace.checkpoints().load(1)).find("note.txt")->contents;
        QCOMPARE(SP_MUST(workspace.checkpoints().contents()->get(borrowed, kibibyte)), "first\n"s);
    }

    void aRecordedSession()
    {
        SP_MUST(runProgram("cp", {"-rT", SANDPIPER_RIG "/../samples/0.3", home().c_str()}));
        const Preferences preferences = SP_MUST(loadPreferences(home()));
        QVERIFY(!preferences.recordsInBackground && preferences.diskBudget == 64 * mebibyte);

        Journal journal(home());
        const ActivityEvent command = SP_MUST(journal.search({.onlyFailed = true})).at(0);
        QCOMPARE(command.output, "late\n"s);
        QCOMPARE(SP_MUST(ProgramLog(journal).childrenOf(command.id, 9)).size(), 2U);
        QCOMPARE(SP_MUST(UsageHistory(journal).totals({}, {}, UsageGrouping::Session)).at(0).peakMemoryBytes, 1900544U);

        const FileChange change = SP_MUST(FileChanges(journal).during(command)).at(0);
        const Checkpoints checkpoints = SP_MUST(fleet().host("local"))->checkpointsOf(command.sessionId);
        const Snapshot after = SP_MUST(checkpoints.load(change.after));
        QCOMPARE(after.items.size(), 21U);
        QCOMPARE(SP_MUST(checkpoints.contents()->get(*after.find(change.file)->contents, kibibyte)), "late\n"s);
    }

    void aDatabaseOfContents()
    {
        SP_MUST(runProgram("cp", {"-rT", SANDPIPER_RIG "/../samples/0.4", home().c_str()}));
        const Checkpoints checkpoints(home() + "/checkpoints/534c8467b091660eccc4cadf-26f8567f2569182294c3fa5b");
        const ObjectId copy = *SP_MUST(checkpoints.loadChecked(1)).find("note.txt")->contents;
        QCOMPARE(SP_MUST(checkpoints.contents()->get(copy, kibibyte)), "first\n"s);
    }

    void aReview()
    {
        const Checkpoints checkpoints(SANDPIPER_RIG
                                      "/../samples/0.5/checkpoints/f971795df3b9ef06c4b1136d-06484c5c8795c8632374f54f");
        QCOMPARE(SP_MUST(chooseCheckpoint(SP_MUST(checkpoints.list()), {Version::Reviewed})).number, 5);
        const Origin origin = SP_MUST(Origin::load(checkpoints));
        QCOMPARE(origin.project + " " + shortHexOf(origin.startCommit.value()), "/srv/shop 1ddf3e1"s);
        QCOMPARE(SP_MUST(ReviewStore(checkpoints).takes()).branches.at(0).base, origin.startCommit);

        const ReviewMarks marks = SP_MUST(ReviewStore(checkpoints).marks());
        QCOMPARE(marks.notes.at(0).text, "Read it from the environment"s);
        const TreeItem leftOut{"Makefile"};
        const TreeItem inPart{"core/git/git_folder.cpp"};
        QVERIFY(!marks.choice.takes({{nullptr, &leftOut}}, false));
        QCOMPARE(marks.choice.hunksLeftOutOf({{&inPart, &inPart}}).size(), 1U);
    }

    void anOperatorsRecord()
    {
        SP_MUST(runProgram("cp", {"-rT", SANDPIPER_RIG "/../samples/0.6", home().c_str()}));
        const Preferences preferences = SP_MUST(loadPreferences(home()));
        QCOMPARE(thresholdsFor(preferences.thresholds, "prod", "acme").cpuPercent, 150);
        QCOMPARE(preferences.savedFilters.at("stale"), "idle>1d"s);
        const ViewSettings view = SP_MUST(loadViewSettings(home()));
        QVERIFY(view.isCompact && view.lastLooked);

        Journal journal(home());
        QCOMPARE(SP_MUST(AlertLog(journal).list()).at(0).stateName(), "silenced");
        QCOMPARE(SP_MUST(FigureLog(journal).of({"prod", "s1"})).diskBytes, 588895U);
        const PolicyHistory history(SP_MUST(SavedHosts(home()).load()).at(0).dataFile(fleet().folders(), "policy"));
        const PolicyDrift drift = SP_MUST(history.driftOf({.values = {{"max_sessions", 20.0}}}, Timestamp::max(), {}));
        QVERIFY((drift.undoing() == PolicyValues{{"max_sessions", 1.0}}));
    }

    void aTeamsRecord()
    {
        SP_MUST(runProgram("cp", {"-rT", SANDPIPER_RIG "/../samples/0.7", home().c_str()}));
        const team::LinkStatus link = team::linkStatus(fleet()).value_or(team::LinkStatus());
        QCOMPARE(link.operatorName + " " + link.url, "alice https://127.0.0.1:18443"s);
        QCOMPARE(link.hosts.at("local"), "local@team"s);
        QCOMPARE(SP_MUST(Journal(home()).search({.text = "echo hello"})).at(0).host, "local@team"s);
        QCOMPARE(SP_MUST(team::Roster(home()).load()).at(1).hosts, std::set{"local"s});
        QCOMPARE(SP_MUST(AlertTargets(home()).find("pager")).kinds, std::set{Alert::HostLost});
        const team::SharedSetup setup = SP_MUST(team::SharedSetup::read(home() + "/setup.json"));
        QCOMPARE(setup.hosts.at(0).option(token_option::variable), "PROD_TOKEN"s);
        QCOMPARE(setup.profiles.at(0).limits.memory, 2 * gibibyte);
    }

    void whatIsKnownOfAService()
    {
        const std::vector<PolicyRevision> revisions = SP_MUST(SP_MUST(fleet().host("prod"))->policy().revisions());
        QVERIFY((revisions.at(0).undoing() == PolicyValues{{"max_sessions", 20.0}}));

        const HostConfig service = SP_MUST(SavedHosts(home()).load()).at(0);
        sandboxd::KnownSessions known(service.dataFile(fleet().folders(), "sessions"), "prod", [](const auto &) {});
        std::vector<sandboxd::SessionReport> open;
        const std::vector<sandboxd::SessionReport> closed = known.update(open, {}, Timestamp::max(), {});
        QCOMPARE(closed.size(), 2U);
        QCOMPARE(closed[0].id + "/" + closed[0].tenant, "s1/acme"s);
    }

    void ourOwnServicesState()
    {
        using service::StateStore;
        const std::unique_ptr<StateStore> state = SP_MUST(StateStore::open(home() + "/served/18080"));
        QCOMPARE(state->instance(), "331a6bf1"s);
        QCOMPARE(SP_MUST(state->sessions(StateStore::Which::Open)).at(0).tenant, "acme"s);
        QCOMPARE(SP_MUST(state->sessions(StateStore::Which::Closed)).at(0).id, "s2"s);
    }
};

SP_REGISTER_TEST(SamplesTest)

} // namespace sandpiper::test

#include "samples_test.moc"
