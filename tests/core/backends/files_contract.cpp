#include "core/base/system/disk.h"
#include "core/base/units.h"
#include "core/workspace/transfer.h"
#include "tests/core/backends/contract.h"

#include <QDir>

#include <set>

namespace sandpiper::test {

class FilesContract : public Contract
{
    Q_OBJECT

    std::map<std::string, FileEntry> entriesIn(const std::string &folder)
    {
        std::map<std::string, FileEntry> entries;
        for (const FileEntry &entry : session->list(folder, {}).value_or(Listing()).entries)
            entries[entry.name] = entry;
        return entries;
    }

private Q_SLOTS:
    void initTestCase_data()
    {
        addHosts({"docker", "podman", "local", "folder", "sandboxd-exec", "sandboxd-run", "sandboxd-own", "ssh",
                  "ssh-system", "ssh-folder", "ssh-docker", "sandboxd-ssh", "kubernetes", "kubernetes-v4", "daytona"});
    }

    void listsWhatIsThere()
    {
        SP_MUST(
            arrange("printf hello >file; chmod 640 file; touch -d '2020-01-02 03:04:05' file; ln file hard; : >empty;"
                    "mkdir -p dir/deep; echo x >dir/deep/x; ln -s file link; ln -s gone dangling; mkfifo .pipe"));
        awakeAndAsleep([&] {
            auto entries = entriesIn(session->info().workDir);
            QCOMPARE(entries.size(), 7U);
            QCOMPARE(entries["file"].type, FileType::File);
            QCOMPARE(entries["file"].size, 5U);
            QCOMPARE(entries["file"].permissions, 0640U);
            QVERIFY(formatUtc(entries["file"].modified.value()).starts_with("2020-01-0"));
            QCOMPARE(entries["hard"].size, 5U);
            QCOMPARE(entries["empty"].size, 0U);
            QCOMPARE(entries["dir"].type, FileType::Folder);
            QCOMPARE(entries["link"].type, FileType::Link);
            QCOMPARE(entries["link"].target, "file"s);
            QCOMPARE(entries["dangling"].target, "gone"s);
            QCOMPARE(entries[".pipe"].type, FileType::Other);
            QCOMPARE(SP_MUST(contentsOf(*session, at("empty"))), ""s);
            QCOMPARE(SP_MUST(contentsOf(*session, at("hard"))), "hello"s);
        });
    }

    void takesAnyNameThatLinuxAllows()
    {
        const std::set<std::string> names = {
            "with space ",    "-rf",  "new\nline", "ends\n",   "quote'\"",           "$(touch x)`id`",
            "back\\slash %s", "*",    "a?[b]",     "#&=+;",    "caf\xc3\xa9",        "cafe\xcc\x81",
            "latin\xe9\xff",  "<b>x", "link .",    "\x1b[31m", std::string(250, 'n')};
        SP_MUST(arrange("mkdir \"$(printf 'in \\377\\n*')\""));
        const std::string folder = at("in \xff\n*");
        std::string round = "a";
        awakeAndAsleep([&] {
            for (const std::string &name : names)
                SP_MUST(session->write(folder + "/" + name, Content::of(round + name), {}));
            std::set<std::string> listed;
            for (const auto &[name, entry] : entriesIn(folder))
                listed.insert(name);
            QCOMPARE(listed, names);
            for (const std::string &name : names)
                QCOMPARE(SP_MUST(contentsOf(*session, folder + "/" + name)), round + name);
            round = "bb";
        });
    }

    void movesEveryByteBothWays()
    {
        std::string bytes = arbitraryBytes(3 * mebibyte + 17);
        awakeAndAsleep([&] {
            bytes += "more";
            writeFile(desk->scratch("up"), bytes);
            SP_MUST(uploadFile(*session, desk->scratch("up"), at("data"), Overwrite::Yes, {}));
            std::uint64_t progress = 0;
            const Call call{.progress = [&progress](std::uint64_t done) { progress = done; }};
            SP_MUST(downloadFile(*session, at("data"), desk->scratch("down"), Overwrite::Yes, call));
            QVERIFY(SP_MUST(readFile(desk->scratch("down"), 4 * mebibyte)) == bytes);
            QVERIFY(progress >= bytes.size());
            SP_REFUSED(Exists, downloadFile(*session, at("data"), desk->scratch("down"), Overwrite::No, {}));
            SP_REFUSED(Exists, uploadFile(*session, desk->scratch("up"), at("data"), Overwrite::No, {}));
        });
    }

    void followsLinksWithinTheSession()
    {
        SP_MUST(arrange("mkdir dir; echo inside >dir/file; ln -s dir short; ln -s \"$PWD/dir/file\" absolute;"
                        "ln -s ../absolute dir/back; ln -s round round"));
        awakeAndAsleep([&] {
            QCOMPARE(entriesIn(at("short")).size(), 2U);
            QCOMPARE(SP_MUST(session->stat(at("short"), {})).type, FileType::Folder);
            QCOMPARE(SP_MUST(contentsOf(*session, at("short/back"))), "inside\n"s);
            QVERIFY(!contentsOf(*session, at("round")));
        });
    }

    void tellsWhereLinksLead()
    {
        SP_MUST(arrange(
            "mkdir -p dir/deep; ln -s dir/deep short; ln -s short/new dangling; ln -s loop loop; ln -s dir 'a\\b %'"));
        const std::vector<std::string> followed = SP_MUST(session->followLinks(
            {at("short/../x"), at("dangling"), at("missing/y"), at("loop"), at("a\\b %/\xff")}, {}));
        QCOMPARE(joined(followed, "\n"),
                 joined({at("dir/x"), at("dir/deep/new"), at("missing/y"), at("loop"), at("dir/\xff")}, "\n"));
    }

    void followsNoLinkToThisComputer()
    {
        const std::string secret = desk->scratch("outside/secret");
        writeFile(secret, "private");
        SP_MUST(arrange("ln -s " + secret + " absolute; ln -s ../../../../../../../.." + secret + " relative; ln -s "
                        + desk->scratch("outside") + " folder"));
        awakeAndAsleep([&] {
            for (const char *name : {"absolute", "relative", "folder/secret"}) {
                QVERIFY2(!contentsOf(*session, at(name)), name);
                ignoreFailure(session->write(at(name), Content::of("overwritten"), {}));
                QCOMPARE(SP_MUST(readFile(secret, 100)), "private"s);
                // An engine replaces a dangling link, which is harmless but would spoil the next round.
                if (contentsOf(*session, at(name)) && session->allows(Ability::Commands))
                    SP_MUST(arrange("rm "s + name));
            }
            QVERIFY(!session->list(at("folder"), {}));
            QVERIFY(!contentsOf(*session, secret));
        });
    }

    void namesTheCauseOfARefusal()
    {
        SP_MUST(arrange("mkdir dir; : >file; mkfifo pipe"));
        awakeAndAsleep([&] {
            SP_REFUSED(NotFound, session->list(at("missing"), {}));
            SP_REFUSED(NotFound, session->stat(at("missing/deeper"), {}));
            SP_REFUSED(NotFound, contentsOf(*session, at("missing")));
            SP_REFUSED(NotFound, session->write(at("missing/file"), Content::of("x"), {}));
            SP_REFUSED(Invalid, session->list(at("file"), {}));
            SP_REFUSED(Invalid, contentsOf(*session, at("dir")));
            SP_REFUSED(Invalid, contentsOf(*session, at("pipe")));
            SP_REFUSED(Invalid, session->write(at("dir"), Content::of("x"), {}));
        });
    }

    void keepsTheModeOfAFileThatItReplaces()
    {
        SP_MUST(arrange("echo old >script; chmod 750 script; ln -s script link"));
        awakeAndAsleep([&] {
            SP_MUST(session->write(at("link"), Content::of("new"), {}));
            auto entries = entriesIn(session->info().workDir);
            QCOMPARE(entries.size(), 2U);
            QCOMPARE(entries["link"].type, FileType::Link);
            QCOMPARE(entries["script"].permissions, 0750U);
            QCOMPARE(SP_MUST(contentsOf(*session, at("script"))), "new"s);
        });
    }

    void leavesAFileWholeWhenAnUploadBreaks()
    {
        SP_MUST(arrange("echo old >file"));
        Content breaking = Content::of(std::string(mebibyte, 'x'));
        breaking.size *= 2;
        QVERIFY(!session->write(at("file"), breaking, {}));
        QCOMPARE(SP_MUST(contentsOf(*session, at("file"))), "old\n"s);
        QCOMPARE(entriesIn(session->info().workDir).size(), 1U);
    }

    void readsOnlyTheHeadOfAHugeFileAndCanBeCancelled()
    {
        SP_MUST(arrange("echo small >small; echo head >huge; dd of=huge bs=1048576 seek=5120 count=0 2>/dev/null;"
                        "printf tail >>huge"));
        QCOMPARE(entriesIn(session->info().workDir)["huge"].size, 5 * gibibyte + 4);
        awakeAndAsleep([&] {
            std::string head;
            SP_MUST(session->read(at("huge"), 4, collectInto(head, 4), {}));
            QCOMPARE(head, "head"s);
            std::string middle;
            SP_MUST(session->readFrom(at("huge"), 2, 3, collectInto(middle, 3), {}));
            QCOMPARE(middle, "ad\n"s);
            // A stopped container can be read only from the start.
            if (session->info().state != SessionState::Stopped) {
                std::string end;
                SP_MUST(session->readFrom(at("huge"), 5 * gibibyte + 1, 100, collectInto(end, 100), {}));
                QCOMPARE(end, "ail"s);
            }
            QCOMPARE(SP_MUST(contentsOf(*session, at("small"))), "small\n"s);

            std::stop_source stop;
            const auto stopSoon = [&stop](std::uint64_t done) { std::ignore = done > mebibyte && stop.request_stop(); };
            SP_MUST(makePrivateFolder(desk->scratch("downloads")));
            const Result<void> download = downloadFile(*session, at("huge"), desk->scratch("downloads/huge"),
                                                       Overwrite::No, {.stop = stop.get_token(), .progress = stopSoon});
            // That dialect keeps to its policy's largest read.
            QVERIFY2(failedWith(download,
                                session->info().host == "sandboxd-exec" ? ErrorKind::TooLarge : ErrorKind::Cancelled),
                     errorText(download).c_str());
            QVERIFY(QDir(desk->scratch("downloads").c_str()).isEmpty(QDir::Files | QDir::Hidden));
        });
    }
};

SP_REGISTER_TEST(FilesContract)

} // namespace sandpiper::test

#include "files_contract.moc"
