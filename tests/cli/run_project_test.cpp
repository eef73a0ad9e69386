#include "core/base/system/disk.h"
#include "tests/cli/run_fixture.h"

#include <QFile>

namespace sandpiper::test {

/// What `run` gives a sandbox of the user's project, programs and settings, and what it does not.
class RunProjectTest : public RunFixture
{
    Q_OBJECT

    void writeProgram(const std::string &file, const std::string &text)
    {
        writeFile(desk->scratch(file), text);
        QFile::setPermissions(desk->scratch(file).c_str(), QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
    }

    void putOnPath(const std::string &folder)
    {
        variables << ("PATH=" + desk->scratch(folder) + ":/usr/bin:/bin").c_str();
    }

private Q_SLOTS:
    void theAgentGetsACopyWithoutIgnoredFiles_data() { addHostsOnThisComputer(); }

    void theAgentGetsACopyWithoutIgnoredFiles()
    {
        QFETCH(QString, host);
        SP_SKIP_IF(desk->addHost(host.toStdString()));
        SP_MUST(outside(
            "project",
            "mkdir build; echo kept >build/kept; git add -f build/kept; git commit -qm Kept; echo x >build/out\n"
            "echo 'total = 2' >src/total.py; echo new >'new file'; echo K=1 >.env; echo key >id_rsa\n"
            "echo local >mine; echo mine >.git/info/exclude; ln -s /etc/passwd link; chmod +x 'new file'"));
        const Reply reply =
            runScript("find . -name .git -prune -o ! -type d -print | sort; cat src/total.py; readlink link;"
                      "test -x 'new file' && echo edited >src/total.py; exit 3",
                      {}, host);
        QCOMPARE(reply.output,
                 "./.gitignore\n./build/kept\n./link\n./new file\n./src/total.py\ntotal = 2\n/etc/passwd\n"s);
        QCOMPARE(reply.status, 3);
        SP_CONTAINS(reply.errors, "as likely credentials: id_rsa.");
        QCOMPARE(SP_MUST(outside("project", "cat src/total.py; git branch")), "total = 2\n* main\n"s);
        QCOMPARE(changes(), "modified src/total.py\n"s);
        QCOMPARE(listed()["project"].toString().toStdString(), desk->scratch("project"));
        QCOMPARE(listed()["branch"].toString(), "sandpiper/" + box.section('/', 1));

        SP_SUCCEEDS(control({"rm", box, "--yes"}));
        QCOMPARE(SP_MUST(outside("sandpiper", "find . -name total.py -o -name launch.json")), ""s);
    }

    void itCommitsOnItsOwnBranchAndThatIsTaken()
    {
        SP_MUST(outside("project",
                        "git init -q ../library; git -C ../library commit -qm L --allow-empty\n"
                        "git -c protocol.file.allow=always submodule -q add ../library; git commit -qm Library\n"
                        "echo staged >staged; git add staged; echo more >>src/total.py"));
        const Reply reply = runScript("pwd; git -P branch --show-current; git status -s; git -C ../library log "
                                      "--format=%s | cat; git commit -qam Work",
                                      {"--project", "project/src"});
        const std::string branch = "sandpiper/" + box.section('/', 1).toStdString();
        SP_SUCCEEDS(reply);
        QCOMPARE(reply.output, "/workspace/src\n" + branch + "\n M total.py\nA  ../staged\nL\n");
        SP_SUCCEEDS(control({"stop", box}));
        SP_SUCCEEDS(control({"start", box}));
        QCOMPARE(SP_MUST(inside("git log -1 --format=%s")), "Work\n"s);
        SP_SUCCEEDS(control({"take", box}));
        QCOMPARE(SP_MUST(outside("project", "git log --format=%s " + branch + "; git status -s")),
                 "Work\nLibrary\nFirst\n M src/total.py\nA  staged\n"s);
    }

    void aFolderWithoutGitWorksAndNamedFilesAreCopied()
    {
        SP_MUST(outside("project", "rm -rf .git; mkdir build; echo a >build/a; echo b >build/b; echo K=1 >.env"));
        QCOMPARE(runScript("find . -type f | sort").output, "./.gitignore\n./src/total.py\n"s);
        QVERIFY(listed()["branch"].isNull());
        QCOMPARE(runScript("cat .env build/*", {"--include", ".env", "--include", "build/a"}).output, "K=1\na\n"s);
        SP_FAILS_WITH("cannot be included", runScript("true", {"--include", "../home"}));
    }

    void inPlaceSharesTheFolderAndWarnsOfASecondSandbox()
    {
        const Reply first = runScript("echo shared >note", {"--in-place"});
        QVERIFY2(first.status == 0 && !contains(first.errors, "Warning"), first.errors.c_str());
        QCOMPARE(SP_MUST(outside("project", "cat note")), "shared\n"s);
        QCOMPARE(listed()["branch"], "main");
        const std::string earlier = box.toStdString();
        SP_CONTAINS(runScript("true", {"--in-place"}).errors, "Warning: " + earlier + " (running) also has");
        SP_CONTAINS(runScript("true", {"--in-place", "--project", "project/src"}).errors, "Git does not work");
    }

    void programsComeWithTheirInterpretersAndNothingElse()
    {
        SP_MUST(outside(
            "home",
            "/usr/bin/python3 -m venv --without-pip .local/pipx/venvs/tool; mkdir -p .local/bin .local/share "
            ".cargo/bin\n"
            "echo 'word = \"imported\"' >\"$(echo .local/pipx/venvs/tool/lib/python3*/site-packages)/words.py\"\n"
            "ln -s ../pipx/venvs/tool/bin/tool .local/bin/tool; cp /usr/bin/find .cargo/bin/search\n"
            "for file in diary .local/share/diary .local/bin/other .cargo/credentials.toml "
            ".local/pipx/venvs/tool/pip.conf; do echo secret >$file; done"));
        const std::string venv = desk->scratch("home/.local/pipx/venvs/tool");
        writeProgram("home/.local/pipx/venvs/tool/bin/tool",
                     "#!" + venv + "/bin/python\nimport words\nprint(words.word)\n");
        variables
            << ("PATH=" + desk->scratch("home/.local/bin:") + desk->scratch("home/.cargo/bin:/usr/bin:/bin")).c_str();
        QCOMPARE(runOn("local", {"--with", "search"}, {"tool"}).output, "imported\n"s);
        QCOMPARE(
            SP_MUST(inside("search " + desk->scratch("home") + " -type f -exec grep -lx secret {} + || echo none")),
            "none\n"s);
        QVERIFY(!inside("touch " + venv + "/bin/tool"));
    }

    void aMissingInterpreterIsNamed_data() { addHostsOnThisComputer(); }

    void aMissingInterpreterIsNamed()
    {
        QFETCH(QString, host);
        SP_SKIP_IF(desk->addHost(host.toStdString()));
        writeProgram("tools/orphan", "#!/nonexistent/python\n");
        putOnPath("tools");
        const Reply reply = runOn(host, {}, {"orphan"});
        SP_CONTAINS(reply.output, "lacks its interpreter");
        QCOMPARE(reply.status, 127);
    }

    void aPackageOfNodeFindsItsInterpreterBehindAShim()
    {
        // The shell stands in for node, which needs the same things: its own prefix, and the package beside the script.
        const std::string prefix = "home/.nodenv/versions/22";
        writeProgram("home/.nodenv/bin/nodenv", "#!/bin/sh\necho " + desk->scratch(prefix) + "/bin/$2\n");
        writeProgram(prefix + "/lib/node_modules/agent/cli.js",
                     "#!/usr/bin/env node\ncat \"$(dirname \"$(readlink -f \"$0\")\")/data\"\nls "
                         + desk->scratch(prefix) + "\n");
        writeFile(desk->scratch(prefix + "/lib/node_modules/agent/data"), "found\n");
        writeFile(desk->scratch(prefix + "/etc/npmrc"), "_authToken=secret");
        for (const char *shim : {"agent", "node"})
            writeProgram("home/.nodenv/shims/"s + shim, "#!/bin/sh\nexit 9\n");
        SP_MUST(outside(prefix, "mkdir bin; cp /bin/sh bin/node; ln -s ../lib/node_modules/agent/cli.js bin/agent"));
        putOnPath("home/.nodenv/shims");
        QCOMPARE(runOn("local", {}, {"agent"}).output, "found\nbin  lib\n"s);
    }

    void aSingleFileIsMountedAndAVariableIsNotStored_data() { addHostsOnThisComputer(); }

    void aSingleFileIsMountedAndAVariableIsNotStored()
    {
        QFETCH(QString, host);
        SP_SKIP_IF(desk->addHost(host.toStdString()));
        writeFile(desk->scratch("home/one.txt"), "one\n");
        variables << "PASSED=first-value";
        const Reply reply =
            runScript("cat /data/one.txt; echo $PASSED $GIVEN | tr a-z A-Z",
                      {"--mount", "~/one.txt:/data/one.txt", "--env", "PASSED", "--env", "GIVEN=second=value"}, host);
        QCOMPARE(reply.output, "one\nFIRST-VALUE SECOND=VALUE\n"s);
        QCOMPARE(SP_MUST(outside("sandpiper", "grep -rlE 'first-value|second=value' . || :")), ""s);
        QCOMPARE(SP_MUST(inside("echo \"${PASSED:-unset}\"")), "unset\n"s);
        variables << "GIVEN=the-users-own";
        SP_FAILS_WITH("a value for GIVEN", controlWithVariables({"attach", "--again", box}));
        SP_CONTAINS(controlWithVariables({"attach", "--again", "--env", "GIVEN=third", box}).output, "VALUE THIRD\n");
    }

    void aKnownAgentGetsSettingsWithoutCredentialsAndAKeptLogin()
    {
        writeFile(desk->scratch("sandpiper/agents.json"),
                  json("\xef\xbb\xbf{'version': 1, 'agents': [{'Name': ' helper ', 'programs': ['helper'], 'domains': "
                       "['helper.test'],\r\n"
                       "'denied_domains': ['tips.test', 'helper.test'], "
                       "'settings': ['.helper/config.json'], 'login': ['.helper/login'], 'arguments': ['first']}]}"));
        writeFile(desk->scratch("home/.helper/config.json"), json("{'model': 'large', 'apiKey': 'hunter2'}"));
        writeFile(desk->scratch("home/.helper/login"), "the user's own");
        writeProgram("tools/helper", "#!/bin/sh\necho \"$@\"; cat ~/.helper/*; echo token >~/.helper/login\n");
        putOnPath("tools");
        const std::string settings = json("{\n  'model': 'large'\n}\n");
        QCOMPARE(runOn("local", {}, {"helper", "second"}).output, "first second\n" + settings);
        QCOMPARE(listed()["agent"], "helper");
        const auto session = SP_MUST(desk->fleet().session(box.toStdString(), {}));
        QVERIFY((SP_MUST(session->networkRules({})).rules
                 == std::vector<NetworkRule>{{"helper.test"}, {"tips.test", false, NetworkRule::Session}}));

        SP_SUCCEEDS(control({"login", "keep", box}));
        QCOMPARE(runOn("local", {}, {"helper"}).output, "first\n" + settings + "token\n");
        SP_SUCCEEDS(control({"login", "forget", "helper"}));
        QCOMPARE(runOn("local", {}, {"helper"}).output, "first\n" + settings);
    }

    void aSettingThatIsLeftOutIsNamed()
    {
        writeProgram("tools/claude", "#!/bin/sh\nls ~/.claude/skills\n");
        putOnPath("tools");
        writeFile(desk->scratch("home/.claude/skills/small.md"), "Small");
        writeFile(desk->scratch("home/.claude/skills/large.md"), std::string(2'000'000, 'x'));
        const Reply reply = runOn("local", {}, {"claude"});
        QCOMPARE(reply.output, "small.md\n"s);
        SP_CONTAINS(reply.errors, "does not get ~/.claude/skills/large.md.");
    }

    void whatCannotWorkIsRefusedAndLeavesNothing()
    {
        SP_SKIP_IF(desk->addHost("folder"));
        SP_FAILS_WITH("no program “no-such-agent”", runOn("local", {}, {"no-such-agent"}));
        SP_FAILS_WITH("whole home folder", runScript("true", {"--project", "home"}));
        SP_FAILS_WITH("is not set", runScript("true", {"--env", "NEVER_SET"}));
        SP_FAILS_WITH("no key NEVER_SET", runScript("true", {"--key", "NEVER_SET=https://a.test"}));
        SP_FAILS_WITH("needs its address", runScript("true", {"--key", "NAME"}));
        SP_FAILS_WITH("Agents cannot be run on folder", runScript("true", {}, "folder"));
        SP_FAILS_WITH("read-only", control({"--read-only", "run", "--project", "project", "--", "true"}));
        SP_FAILS_WITH("after two dashes", control({"run"}));
        QVERIFY(control({"ps", "local", "--json"}).array().isEmpty());
        QCOMPARE(SP_MUST(outside("sandpiper", "find . -name total.py -o -name git.json")), ""s);
    }

    void whatAKilledRunLeftIsDeleted()
    {
        writeFile(desk->scratch("sandpiper/preparing/sandpiper-killed/files/workspace/left.py"), "");
        SP_SUCCEEDS(runScript("true"));
        QCOMPARE(SP_MUST(outside("sandpiper", "ls preparing")), ""s);
    }

    void anOrdinaryUserRunsAnAgent()
    {
        SP_SKIP_IF(getuid() == 0 ? "" : "the other tests are an ordinary user's already");
        SP_MUST(outside("", "mkdir bin; for part in ctl -door -gateway -init -terminal; do cp "
                                + program().chopped(3).toStdString() + "$part bin; done; chown -R 65534:65534 ."));
        const auto asUser = [this](const QStringList &arguments) {
            return control(QStringList{"--reuid=65534", "--regid=65534", "--clear-groups", "bin/sandpiperctl"}
                               + arguments,
                           {}, "setpriv");
        };
        const Reply reply = asUser({"run", "--name", "mine", "--project", "project", "--", "sh", "-c",
                                    "id -u; echo new >new; git add new; git commit -qm New"});
        const Reply taken = asUser({"take", "local/mine"});
        SP_SUCCEEDS(asUser({"rm", "--yes", "local/mine"}));
        SP_SUCCEEDS(reply);
        QCOMPARE(reply.output, "65534\n"s);
        SP_SUCCEEDS(taken);
    }

    void theEditorOpensOnlyAfterRiskyFilesAreNamed()
    {
        variables << "VISUAL=echo opening";
        SP_SUCCEEDS(runScript("echo 3 >src/total.py; ln -s /etc/passwd ../workspace/src/away"));
        SP_FAILS_WITH("leads out of it", controlWithVariables({"edit", box, "src/away"}));
        SP_MUST(inside("rm src/away"));
        QVERIFY(controlWithVariables({"edit", box, "src/total.py"}).output.ends_with("/workspace/src/total.py\n"));
        SP_MUST(inside("mkdir .vscode; echo {} >.vscode/tasks.json"));
        const Reply asked = controlWithVariables({"edit", box});
        SP_FAILS_WITH(".vscode/tasks.json", asked);
        QCOMPARE(asked.output, ""s);
        SP_CONTAINS(controlWithVariables({"edit", box, "--yes"}).output, "opening /");
    }
};

SP_REGISTER_TEST(RunProjectTest)

} // namespace sandpiper::test

#include "run_project_test.moc"
