#include "tests/support/checks.h"
#include "tests/support/review_desk.h"

#include <filesystem>
#include <random>

namespace sandpiper::test {

/// Random histories and choices, with git as the judge.
class RandomTakesTest : public QObject
{
    Q_OBJECT

    static constexpr size_t blocksInFile = 4;

    /// A file is blocks of lines that are too far apart to share a hunk. The model knows each block's own lines.
    struct ModelFile
    {
        std::string origin;
        std::array<std::string, blocksInFile> blocks;
        bool isProgram = false;

        [[nodiscard]] std::string text() const
        {
            std::string lines;
            for (size_t block = 0; block < blocks.size(); ++block) {
                for (int line = 0; line < 8; ++line)
                    lines += origin + " " + std::to_string(block) + "." + std::to_string(line) + "\n";
                lines += blocks.at(block);
            }
            return lines;
        }
    };
    using Model = std::map<std::string, ModelFile>;

    static void write(const std::string &folder, const Model &model)
    {
        for (const auto &entry : std::filesystem::directory_iterator(folder)) {
            if (entry.path().filename() != ".git")
                std::filesystem::remove_all(entry);
        }
        for (const auto &[file, contents] : model) {
            writeFile(folder + "/" + file, contents.text());
            std::filesystem::permissions(folder + "/" + file, std::filesystem::perms(contents.isProgram ? 0755 : 0644));
        }
    }

    std::string freshName()
    {
        constexpr std::array folders = {"", "src/", "src/deep/", "src-", "a b/", "é/"};
        return folders.at(m_random() % folders.size()) + "file"s + std::to_string(++m_count);
    }

    std::string freshLines(bool isLast)
    {
        const std::string line = "line<" + std::to_string(++m_count) + ">";
        const std::array choices = {line + "\n", line + "\n" + line + "\r\n", isLast ? line : line + "\n"};
        return choices.at(m_random() % choices.size());
    }

    void addFile(Model &model)
    {
        const std::string name = freshName();
        ModelFile &file = model[name] = {"of<" + name + ">"};
        for (size_t block = 0; block < blocksInFile; ++block)
            file.blocks.at(block) = m_random() % 2 == 0 ? "" : freshLines(block + 1 == blocksInFile);
    }

    void change(Model &model)
    {
        const auto chosen = std::next(model.begin(), static_cast<std::ptrdiff_t>(m_random() % model.size()));
        const size_t block = m_random() % blocksInFile;
        const auto kind = m_random() % 12;
        if (kind == 0) {
            addFile(model);
        } else if (kind == 1 && model.size() > 2) {
            model.erase(chosen);
        } else if (kind == 2) {
            model[freshName()] = chosen->second;
            model.erase(chosen);
        } else if (kind == 3) {
            chosen->second.isProgram ^= true;
        } else {
            chosen->second.blocks.at(block) = kind == 4 ? "" : freshLines(block + 1 == blocksInFile);
        }
    }

    struct Picked
    {
        Choice choice;
        Model wanted;
        std::vector<std::string> unwanted; ///< Text that only what was left out has.
    };

    /// Leaves out parts at random, and does the same to the model without any of the product's code.
    Result<Picked> pick(const Comparison &work, const Model &before, const Model &after)
    {
        Picked picked{.wanted = after};
        for (const Change &change : work.changes) {
            const std::string &file = change.file();
            if (m_random() % 4 == 0) {
                picked.choice.setTaken(change, false, false);
                picked.wanted.erase(file);
                if (change.before)
                    picked.wanted[change.before->file] = before.at(change.before->file);
                else
                    picked.unwanted.push_back(after.at(file).origin);
            } else if (change.before && change.after) {
                const ModelFile &older = before.at(change.before->file);
                const std::vector<Hunk> hunks = SP_TRY(hunksBetween(older.text(), after.at(file).text()));
                for (size_t block = 0, hunk = 0; block < blocksInFile; ++block) {
                    std::string &lines = picked.wanted.at(file).blocks.at(block);
                    if (lines == older.blocks.at(block))
                        continue;
                    const std::string &id = hunks.at(hunk++).id;
                    if (m_random() % 3 != 0)
                        continue;
                    picked.choice.setHunkTaken(change, id, false);
                    if (!lines.empty())
                        picked.unwanted.push_back(lines.substr(0, lines.find('>') + 1));
                    lines = older.blocks.at(block);
                }
            }
        }
        return picked;
    }

    std::mt19937 m_random;
    int m_count = 0;

private Q_SLOTS:
    void theBranchHoldsExactlyWhatWasChosen_data()
    {
        QTest::addColumn<int>("seed");
        for (int seed = 1; seed <= 30; ++seed)
            QTest::addRow("%d", seed) << seed;
    }

    void theBranchHoldsExactlyWhatWasChosen()
    {
        QFETCH(int, seed);
        m_random.seed(seed);
        m_count = 0;
        const ReviewDesk desk;
        Model before;
        for (int file = 0; file < 6; ++file)
            addFile(before);
        const std::string expected = desk.desk.scratch("expected");
        std::filesystem::create_directory(expected);
        write(expected, before);
        SP_MUST(desk.cloneProject("cp -a ../expected/. ."));

        Model after = before;
        const auto commits = m_random() % 4;
        for (size_t commit = 0; commit <= commits; ++commit) {
            for (int step = 0; step < 6; ++step)
                change(after);
            write(desk.root, after);
            if (commit < commits)
                SP_MUST(desk.run("git add -A; git commit -q --allow-empty -m step"s
                                 + (m_random() % 4 == 0 ? "; git gc -q" : "")));
        }

        const std::string untouched = "git status --porcelain; git rev-parse HEAD; cksum .git/index; cksum .git/config";
        const std::string usersState = SP_MUST(desk.inProject(untouched));
        const auto holds = [&](const std::string &branch, const Model &model) {
            write(expected, model);
            return desk.inProject(
                "git fsck --strict --no-dangling; export GIT_INDEX_FILE=$PWD/../index GIT_WORK_TREE=$PWD/../expected "
                "GIT_OBJECT_DIRECTORY=$PWD/../objects GIT_ALTERNATE_OBJECT_DIRECTORIES=$PWD/.git/objects; mkdir -p "
                "../objects; "
                "rm -f ../index; git add -A; git diff-tree -r $(git write-tree) "
                + branch);
        };
        const Picked picked = SP_MUST(pick(SP_MUST(desk.review()).work, before, after));
        const Result<TakeReport> part = desk.take({.branch = "part", .choice = picked.choice, .isOneCommit = true});
        QVERIFY2(part ? part->omissions.empty() : failedWith(part, ErrorKind::NotFound), errorText(part).c_str());
        QCOMPARE(SP_MUST(holds(part ? "part" : "main", picked.wanted)), ""s);
        const std::string everything = SP_MUST(desk.inProject("git cat-file --batch-all-objects --batch"));
        for (const std::string &text : picked.unwanted)
            QVERIFY2(!contains(everything, text), text.c_str());

        SP_MUST(desk.take({.branch = "whole"}));
        QCOMPARE(SP_MUST(holds("whole", after)), ""s);
        SP_MUST(desk.inProject("git merge-base --is-ancestor "
                               + std::string(trimmed(SP_MUST(desk.run("git rev-parse HEAD")))) + " whole"));
        QCOMPARE(SP_MUST(desk.inProject(untouched)), usersState);
    }
};

SP_REGISTER_TEST(RandomTakesTest)

} // namespace sandpiper::test

#include "random_takes_test.moc"
