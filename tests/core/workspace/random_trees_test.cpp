#include "core/base/system/disk.h"
#include "core/gate/session_workspace.h"
#include "core/recorder/workspace_recorder.h"
#include "tests/support/checks.h"
#include "tests/support/review_desk.h"

#include <filesystem>
#include <random>

namespace sandpiper::test {
namespace {

namespace fs = std::filesystem;

/// Changes a folder at random, in every way that an agent's edits could.
class RandomEditor
{
public:
    RandomEditor(fs::path root, unsigned seed)
        : m_root(std::move(root))
        , m_random(seed)
    {}

    void edit(int times)
    {
        for (int time = 0; time < times; ++time)
            editOnce();
    }

private:
    size_t below(size_t limit) { return m_random() % limit; }

    /// Few names, so that paths often meet again as something else.
    fs::path somePath()
    {
        static const std::vector<std::string> names = {
            "a", "b", "a.txt", "a b", "-x", "q\"t\\", "a-", "caf\xc3\xa9", "lat\xe9", "new\nline", "tab\there", "end "};
        fs::path file = m_root / names[below(below(2) == 0 ? 3 : names.size())];
        for (size_t depth = below(3); depth > 0; --depth)
            file /= names[below(names.size())];
        return file;
    }

    std::optional<fs::path> someExisting()
    {
        std::vector<fs::path> all(fs::recursive_directory_iterator(m_root), {});
        std::ranges::sort(all);
        return all.empty() ? std::nullopt : std::optional(all[below(all.size())]);
    }

    std::string someContents()
    {
        static const std::vector<std::string> pieces = {"one\n",  "two\n",  "three\r\n", "\n",     "-- a\n",
                                                        "++ b\n", "@@ x\n", "no end",    "\xff\n", "\\ No newline\n"};
        std::string text = below(6) == 0 ? std::string("\0\1binary", 8) : "";
        for (size_t count = below(5) == 0 ? 0 : below(30); count > 0; --count)
            text += below(2) == 0 ? pieces[below(pieces.size())] : "line " + std::to_string(below(100)) + "\n";
        return text;
    }

    /// Takes away whatever is at `file`, and whatever above it is no folder.
    void makeWayFor(const fs::path &file)
    {
        fs::path above = m_root;
        for (const fs::path &name : file.parent_path().lexically_relative(m_root)) {
            above /= name;
            if (!fs::is_directory(fs::symlink_status(above)))
                fs::remove(above);
            fs::create_directory(above);
        }
        fs::remove_all(file);
    }

    void editOnce()
    {
        const std::optional<fs::path> existing = someExisting();
        const bool isFile = existing && fs::is_regular_file(fs::symlink_status(*existing));
        const fs::path fresh = below(4) == 0 ? existing.value_or(somePath()) : somePath();
        const size_t kind = below(11);
        if (kind == 0 && existing) {
            fs::remove_all(*existing);
        } else if (kind <= 2 && isFile) {
            std::string text = readFile(*existing, mebibyte).value();
            writeFile(*existing, text.replace(below(text.size() + 1), below(20), someContents().substr(0, 40)));
        } else if (kind == 3 && existing && !fs::is_symlink(*existing)) {
            constexpr std::array fileModes = {0644, 0755, 0600, 0750};
            fs::permissions(*existing, fs::perms(isFile ? fileModes.at(below(4)) : below(2) == 0 ? 0700 : 0755));
        } else if (kind <= 5 && existing) {
            const fs::path aside = m_root.parent_path() / ".aside";
            fs::rename(*existing, aside);
            makeWayFor(fresh);
            fs::rename(aside, fresh);
        } else {
            makeWayFor(fresh);
            if (kind == 6)
                fs::create_symlink(below(2) == 0 ? "." : "../nowhere else", fresh);
            else if (kind == 7)
                fs::create_directory(fresh);
            else
                writeFile(fresh, someContents());
        }
    }

    fs::path m_root;
    std::mt19937 m_random;
};

enum class Detail { WhatAPatchCarries, Everything };

/// Read with the standard library alone, so that it shares no fault with what is tested.
std::string describeTree(const fs::path &root, Detail detail, const std::set<std::string> &except = {})
{
    std::set<std::string> lines;
    for (const fs::directory_entry &entry : fs::recursive_directory_iterator(root)) {
        const std::string name = entry.path().lexically_relative(root);
        if (except.contains(name))
            continue;
        const auto mode = static_cast<unsigned>(entry.symlink_status().permissions());
        const std::string modeText = std::to_string(detail == Detail::Everything ? mode : mode & 0100);
        if (entry.is_symlink())
            lines.insert(name + " -> " + fs::read_symlink(entry).string());
        else if (entry.is_regular_file())
            lines.insert(name + " " + modeText + " " + fingerprint(readFile(entry.path(), mebibyte).value()));
        else if (detail == Detail::Everything)
            lines.insert(name + "/ " + modeText);
    }
    return joined({lines.begin(), lines.end()}, " | ");
}

} // namespace

class RandomTreesTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void followingChangesGivesWhatAWholeScanDoes()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        for (unsigned seed = 0; seed < 8; ++seed) {
            const std::shared_ptr<SessionHandle> session = SP_MUST(desk.create("local"));
            const std::string root = session->info().workDirOnHost;
            // With this many other files, a checkpoint is stored as a difference.
            SP_MUST(shellIn(root, "mkdir -p node_modules/x bulk; cd bulk; touch $(seq 300)"));
            const Workspace workspace = workspaceOf(session);
            RandomEditor editor(root + "/edited", seed);
            fs::create_directory(root + "/edited");
            WorkspaceRecorder recorder;
            for (int round = 0; round < 15; ++round) {
                editor.edit(1 + round % 6);
                writeFile(root + "/node_modules/x/" + std::to_string(round % 3), std::to_string(round));
                recorder.follow(*session, now(), {});
                QCOMPARE(recorder.isWatching(), round > 0);
                SP_MUST(recorder.compare(session, true, now(), {}));
                const Version newest{Version::Moment, 0, now()};
                QCOMPARE(summaryOf(SP_MUST(workspace.compare(newest, {Version::Present}, Depth::Thorough, {}))), ""s);
            }

            // A difference must outlive the checkpoint that it is from.
            const std::vector<Checkpoint> all = SP_MUST(workspace.checkpoints().list());
            const auto delta = std::ranges::find_if(all, &Checkpoint::base);
            QVERIFY(delta != all.end());
            const Snapshot expected = SP_MUST(workspace.checkpoints().load(delta->number));
            SP_MUST(workspace.checkpoints().remove(delta->base, {}));
            QVERIFY(SP_MUST(workspace.checkpoints().load(delta->number)) == expected);
        }
    }
    void thePatchGivesTheNewTreeAndRestoringTheOld_data()
    {
        QTest::addColumn<unsigned>("firstSeed");
        for (unsigned seed = 0; seed < 100; seed += 25)
            QTest::addRow("%u", seed) << seed;
    }

    void thePatchGivesTheNewTreeAndRestoringTheOld()
    {
        QFETCH(unsigned, firstSeed);
        size_t wholePatches = 0;
        for (unsigned seed = firstSeed; seed < firstSeed + 25; ++seed) {
            const auto tell = qScopeGuard([seed] {
                if (QTest::currentTestFailed())
                    qWarning("The seed was %u", seed);
            });
            ReviewDesk review;
            RandomEditor editor(review.root, seed);
            editor.edit(25);
            const std::string before = describeTree(review.root, Detail::Everything);
            const std::string copy = review.desk.scratch("copy");
            SP_MUST(review.run("cp -a . " + copy));
            SP_MUST(review.checkpoint());
            editor.edit(1 + static_cast<int>(seed % 12));
            const std::string after = describeTree(review.root, Detail::Everything);

            constexpr Detail carried = Detail::WhatAPatchCarries;
            if (describeTree(review.root, carried) != describeTree(copy, carried)) {
                // Git cannot put a file where a folder of empty folders is, and the patch must say so.
                std::set<std::string> obstructed;
                for (const Omission &omission : SP_MUST(review.exportTo("patch", ExportKind::Patch))) {
                    if (contains(omission.reason, "in its way")) {
                        QVERIFY(fs::is_directory(copy + "/" + omission.file));
                        obstructed.insert(omission.file);
                    }
                }
                SP_MUST(shellIn(copy, "git apply --allow-empty --whitespace=nowarn ../patch"));
                QCOMPARE(describeTree(copy, carried), describeTree(review.root, carried, obstructed));
                wholePatches += obstructed.empty() ? 1 : 0;
            }

            const RestoreReport report = SP_MUST(restoreWorkspace(review.session, {}, {}));
            QVERIFY(report.conflicts.empty());
            QCOMPARE(describeTree(review.root, Detail::Everything), before);
            QCOMPARE(report.undo.has_value(), before != after);
            if (report.undo)
                SP_MUST(restoreWorkspace(review.session,
                                         {Version{Version::Numbered, report.undo->number}, report.touched}, {}));
            QCOMPARE(describeTree(review.root, Detail::Everything), after);
        }
        QVERIFY(wholePatches >= 15);
    }
};

SP_REGISTER_TEST(RandomTreesTest)

} // namespace sandpiper::test

#include "random_trees_test.moc"
