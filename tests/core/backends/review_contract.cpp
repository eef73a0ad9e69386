#include "core/review/fork.h"
#include "core/review/session_transfer.h"
#include "tests/core/backends/contract.h"
#include "tests/support/review_desk.h"

namespace sandpiper::test {

/// Editing and walking files, and all that stands on those.
class ReviewContract : public Contract
{
    Q_OBJECT

    Result<std::string> changes()
    {
        return workspaceOf(session).compare({}, {Version::Present}, Depth::Quick, {}).map(summaryOf);
    }

private Q_SLOTS:
    void initTestCase_data()
    {
        addHosts({"docker", "podman", "local", "folder", "sandboxd-exec", "sandboxd-run", "sandboxd-own", "ssh",
                  "ssh-folder", "kubernetes", "kubernetes-v4", "daytona"});
    }

    // One session for all of it: making one takes longer than the checks.
    void movesEditsComparesAndRestores()
    {
        const std::string scratch = desk->scratch("");
        SP_MUST(shellIn(scratch, "mkdir -p up/empty up/sub; cd up; seq 50 >sub/a; echo b >'b \n\377'; echo run >tool;"
                                 "chmod +x tool; ln -s sub link"));
        QVERIFY(SP_MUST(carryOut(*session, {true, desk->scratch("up"), at("p")}, {})).leftOut.empty());
        QVERIFY(
            SP_MUST(carryOut(*session, {true, desk->scratch("up"), at("p"), {Overwrite::Yes}}, {})).leftOut.empty());
        SP_MUST(workspaceOf(session).takeCheckpoint(CheckpointTrigger::ByHand, {}, Depth::Quick, {}));
        QCOMPARE(SP_MUST(changes()), ""s);

        SP_REFUSED(Exists, session->edit({FileEdit::MakeFolder, at("p/sub")}, {}));
        SP_REFUSED(Exists, session->edit({FileEdit::Rename, at("p/sub/a"), at("p/tool")}, {}));
        SP_REFUSED(Exists, session->edit({FileEdit::Rename, at("p/tool"), at("p/empty")}, {}));
        SP_REFUSED(Exists, session->edit({FileEdit::Remove, at("p/sub")}, {}));
        SP_REFUSED(NotFound, session->edit({FileEdit::Remove, at("p/missing")}, {}));
        SP_REFUSED(Invalid, session->edit({FileEdit::SetMode, at("p/link"), {}, 0700}, {}));
        SP_MUST(session->edit({FileEdit::RemoveTree, at("p/link")}, {}));
        SP_MUST(session->edit({FileEdit::Rename, at("p/sub/a"), at("p/-a")}, {}));
        SP_MUST(session->edit({FileEdit::RemoveTree, at("p/sub")}, {}));
        SP_MUST(session->edit({FileEdit::SetMode, at("p/tool"), {}, 0600}, {}));
        SP_MUST(session->edit({FileEdit::MakeLink, at("p/out"), "/etc"}, {}));
        SP_MUST(session->write(at("p/b \n\377"), Content::of("changed"), {}));
        const std::string expected =
            "added p/out [outside-link]\nrenamed p/-a\nmodified p/b \n\377\ndeleted p/link\nmodified p/tool (mode)\n";
        QCOMPARE(SP_MUST(changes()), expected);
        if (session->allows(Ability::Stop) && session->allows(Ability::StoredFiles)
            && !session->info().traits->useResetsIdleTimer) {
            SP_MUST(change(Ability::Stop));
            QCOMPARE(SP_MUST(changes()), expected);
            SP_MUST(change(Ability::Start));
        }

        QVERIFY(SP_MUST(restoreWorkspace(session, {}, {})).conflicts.empty());
        QCOMPARE(SP_MUST(changes()), ""s);
        QVERIFY(SP_MUST(carryOut(*session, {false, at("p"), desk->scratch("down")}, {})).leftOut.empty());
        SP_MUST(shellIn(scratch, "diff -r --no-dereference up down && test -x down/tool"));
        SP_MUST(session->edit({FileEdit::RemoveTree, at("p")}, {}));
    }

    void takesAndForks()
    {
        SP_MUST(shellIn(desk->scratch(""), "git init -qb main mine; cd mine; seq 9 >a; git add a; git commit -qm base; "
                                           "git clone -q --template= . ../copy;"
                                           "cd ../copy; echo 10 >>a; git commit -qam ten; echo b >b"));
        QVERIFY(SP_MUST(carryOut(*session, {true, desk->scratch("copy"), at("p")}, {})).leftOut.empty());
        const auto takes = [this](const std::shared_ptr<SessionHandle> &from,
                                  const std::string &branch) -> Result<std::string> {
            SP_TRY(takeWork(SP_TRY(Review::open(from, Depth::Quick, {})), {desk->scratch("mine"), branch}, {}));
            return shellIn(desk->scratch("mine"), "git fsck --no-dangling; git log -1 --format=%s " + branch
                                                      + "^; git diff --name-only main " + branch);
        };
        QCOMPARE(SP_MUST(takes(session, "work")), "ten\na\nb\n"s);

        // A folder is no sandbox, and a fork is never written into one of the user's.
        const std::shared_ptr<HostHandle> target = SP_MUST(desk->fleet().host(session->info().host));
        if (!session->info().isolated || session->info().hasSuppliedFiles)
            return;
        const Fork made =
            SP_MUST(forkSession(session, {Version::Present}, *target, specOfFork({}, session->info(), *target), {}));
        const std::shared_ptr<SessionHandle> fork = SP_MUST(desk->reopen(made.made.info));
        const auto removal = qScopeGuard([&fork] {
            ignoreFailure(fork->change(fork->allows(Ability::Purge) ? Ability::Purge : Ability::Remove, {}));
        });
        QCOMPARE(SP_MUST(takes(fork, "forked")), "ten\na\nb\n"s);
    }
};

SP_REGISTER_TEST(ReviewContract)

} // namespace sandpiper::test

#include "review_contract.moc"
