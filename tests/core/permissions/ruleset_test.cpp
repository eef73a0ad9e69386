#include "core/base/formats/json.h"
#include "core/permissions/presets.h"
#include "core/permissions/rule_judge.h"
#include "core/permissions/ruleset_file.h"
#include "core/permissions/rulings.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

#include <random>

namespace sandpiper::test {

class RulesetTest : public QObject
{
    Q_OBJECT

    using Questions = std::vector<std::pair<ToolOperation, std::string>>;

    std::string madeOf(const std::vector<std::string> &pieces, size_t maximum)
    {
        std::string text;
        for (size_t count = m_random() % (maximum + 1); count > 0; --count)
            text += pieces[m_random() % pieces.size()];
        return text;
    }

    std::string anyPattern()
    {
        return madeOf({"*",    "*",     "**",     "**/",        "?",     "/",      "a",     "b",     ".",    "é",
                       "\n",   "[",     "]",      "[!",         "[^",    "-",      "\\",    "[a-c]", "[!/]", "[c-a]",
                       "[]a]", "[\\w]", "[^\\D]", "[\\s\\x61]", "[\\q]", "[\\57]", "{a,b}", " "},
                      4);
    }

    std::string anyTarget()
    {
        return madeOf({"a", "a", "b", "/", "/", ".", "é", "\n", "[", "]", "-", "\\", "7", " ", "!"}, 4);
    }

    /// `named` is how the real package is told of the ruleset.
    void ask(const Ruleset &ruleset, const Json &named, const Questions &questions)
    {
        const RuleJudge judge(ruleset);
        Json asked = Json::array();
        for (const auto &[operation, target] : questions) {
            asked.push_back({nameOf(operation), target});
            const Decision decision = judge.decide(operation, target);
            m_ours.emplace_back(nameOf(decision.action), toJsonText(target) + " by " + decision.reason + " in case "
                                                             + std::to_string(m_cases.size()));
        }
        m_cases.push_back({{"ruleset", named}, {"questions", asked}});
    }

    void compareWithTheRealPackage()
    {
        const QString releases = qEnvironmentVariable("SANDPIPER_TEST_SANDBOXD");
        SP_SKIP_IF(RealService::whyUnavailable());
        Desk desk;
        writeFile(desk.scratch("cases.json"), toJsonText(m_cases));
        const std::vector<std::string> theirs = split(
            SP_MUST(runProgram(releases + "/0.2.37/bin/python", {"-W", "ignore", SANDPIPER_RIG "/judge_permissions.py",
                                                                 desk.scratch("cases.json").c_str()})),
            '\n');
        QCOMPARE(theirs.size(), m_ours.size());
        for (size_t place = 0; place < theirs.size(); ++place)
            QVERIFY2(theirs[place] == m_ours[place].first, m_ours[place].second.c_str());
    }

    static Result<Ruleset> rulesetFrom(const std::string &text)
    {
        const Desk desk;
        writeFile(desk.scratch("rules.json"), json(text));
        return readRuleset(desk.scratch("rules.json"));
    }

    std::mt19937 m_random;
    Json m_cases;
    std::vector<std::pair<std::string, std::string>> m_ours;

private Q_SLOTS:
    void init()
    {
        m_random.seed(1);
        m_cases = Json::array();
        m_ours.clear();
    }

    void generatedRulesDecideAsInTheRealPackage()
    {
        for (int round = 0; round < 3000; ++round) {
            const OperationRules own{Permission::Allow,
                                     {{anyPattern(), Permission::Deny}, {anyPattern(), Permission::Ask}}};
            const Ruleset ruleset{Permission::Deny, {{ToolOperation::Read, own}}};
            Questions questions = {{ToolOperation::List, "a"}, {ToolOperation::Read, own.rules[0].pattern}};
            while (questions.size() < 30)
                questions.emplace_back(ToolOperation::Read, anyTarget());
            ask(ruleset, Json::parse(rulesetAsJson(ruleset)), questions);
        }
        compareWithTheRealPackage();
    }

    void presetsDecideAsInTheRealPackage()
    {
        Questions questions;
        for (const auto &[operation, own] : SP_MUST(presetNamed("hardened")).operations) {
            for (const PermissionRule &rule : own.rules) {
                for (const char *name : {"read", "write", "edit", "execute", "glob", "grep", "ls"})
                    questions.emplace_back(SP_MUST(operationNamed(name)), replacedAll(rule.pattern, "*", "x"));
            }
        }
        for (const char *name : {"default", "permissive", "readonly", "strict"})
            ask(SP_MUST(presetNamed(name)), name, questions);
        compareWithTheRealPackage();
    }

    void theHardenedPresetClosesTheKnownHoles()
    {
        const RuleJudge strict(SP_MUST(presetNamed("strict")));
        const RuleJudge hardened(SP_MUST(presetNamed("hardened")));
        QCOMPARE(joined(hardened.warnings(), "\n"), ""s);
        for (const char *command : {"sudo mkfs.ext4 /dev/sda", "dd if=/dev/zero of=/dev/sda", "cat a/b >/dev/nvme0n1",
                                    "cd /tmp; rm -fr /", "sudo rm -r -f /*", "sudo chown -R me /", ":() { :|:& };:"}) {
            QVERIFY2(strict.decide(ToolOperation::Execute, command).action == Permission::Ask, command);
            QVERIFY2(hardened.decide(ToolOperation::Execute, command).action == Permission::Deny, command);
        }
        for (const char *command :
             {"rm -rf /tmp/build", "dd if=/dev/zero of=/dev/null", "make >/dev/stderr", "a /\nb /\nc"})
            QVERIFY2(hardened.decide(ToolOperation::Execute, command).action == Permission::Ask, command);
    }

    void noNameOrPatternDefeatsTheMatcher()
    {
        QCOMPARE(RuleJudge(SP_MUST(presetNamed("default"))).decide(ToolOperation::Read, "/\xff/\xc3.pem").action,
                 Permission::Deny);
        // Backtracking would not finish this.
        const RulePattern greedy = SP_MUST(RulePattern::compile(replacedAll(std::string(30, 'a'), "a", "**a") + "b"));
        QVERIFY(!greedy.matches(std::u32string(50'000, 'a')));
    }

    void noSpellingWinsMoreThanThePathItself()
    {
        using enum Permission;
        const RuleJudge judge({Allow, {{ToolOperation::Write, {Deny, {{"src/**", Allow}}}}}});
        for (const char *inside : {"src/a", "./src//a", "/w/src/a", "../w/src/a"})
            QVERIFY2(decidePath(judge, ToolOperation::Write, inside, "/w").action == Allow, inside);
        QCOMPARE(decidePath(judge, ToolOperation::Write, "src/../.git/config", "/w").action, Deny);

        const RuleJudge permissive(SP_MUST(presetNamed("permissive")));
        for (const char *line : {"cat .env;", "cat<.env", "x --file=.env", "cat '.e'\"nv\"", "echo $(cat .env)",
                                 "cat ~/.ssh/id", "sh -c 'cat .env'", "cat \".env", " rm -rf / ", "bash -c 'rm -rf /'"})
            QVERIFY2(decideCall(permissive, ToolOperation::Execute, line, "/w").action == Deny, line);
        QCOMPARE(decideCall(permissive, ToolOperation::Execute, "env | grep -v x >/dev/null", "/w").action, Allow);
    }

    void textInACommandIsNoPath()
    {
        const RuleJudge permissive(SP_MUST(presetNamed("permissive")));
        for (const char *line :
             {"git commit -m \"Fix password reset\"", "grep -rn password src", "echo .env >>.gitignore"})
            QVERIFY2(decideCall(permissive, ToolOperation::Execute, line, "/w").action == Permission::Allow, line);
        for (const char *line : {"git commit -m \"$(cat .env)\"", "git commit -F .env", "grep x .env",
                                 "cat $(echo .env)", "cd a; sudo mkfs.ext4 b"})
            QVERIFY2(decideCall(permissive, ToolOperation::Execute, line, "/w").action == Permission::Deny, line);
    }

    void namingACredentialFileIsNotReadingIt()
    {
        const RuleJudge coding(SP_MUST(presetNamed("coding")));
        const auto decide = [&](const char *line) {
            return decideCall(coding, ToolOperation::Execute, line, "/w").action;
        };
        for (const char *line : {"jq .key a.json", "jq -r .data.key a.json", "ls -la .env", "find . -name '*.env'",
                                 "git rm --cached prod.env"})
            QVERIFY2(decide(line) == Permission::Allow, line);
        for (const char *line :
             {"jq . secrets.json", "jq -f .env a", "yq secrets.yaml", "cat $(ls .env)", "git rm prod.env",
              "find . -name .env -exec cat {} +", "find . -name .env | xargs cat"})
            QVERIFY2(decide(line) == Permission::Deny, line);
        QVERIFY(decide("git checkout -f") == Permission::Ask);
    }

    void ourPresetsHaveNoIdleRules()
    {
        for (const char *name : {"coding", "supervised"})
            QCOMPARE(joined(RuleJudge(SP_MUST(presetNamed(name))).warnings(), "\n"), ""s);
    }

    void rulesThatNeverDecideAreNamed()
    {
        Ruleset ruleset;
        for (const char *pattern : {"**/*.py", "src/[a-z]?.py", "*.py", "[z-a]", "src/**"})
            ruleset.operations[ToolOperation::Edit].rules.push_back({pattern});
        const std::vector<std::string> warnings = RuleJudge(ruleset).warnings();
        QCOMPARE(warnings.size(), 3U);
        SP_CONTAINS(warnings[0], "rule 2 (src/[a-z]?.py) is never reached: rule 1");
        SP_CONTAINS(warnings[2], "rule 4 ([z-a]) matches nothing");

        for (int round = 0; round < 3000; ++round) {
            const Result<RulePattern> wide = RulePattern::compile(anyPattern());
            const Result<RulePattern> narrow = RulePattern::compile(anyPattern());
            for (int tries = wide && narrow && wide->covers(*narrow) ? 200 : 0; tries > 0; --tries) {
                const std::u32string target = charactersOf(anyTarget());
                QVERIFY(wide->matches(target) || !narrow->matches(target));
            }
        }
    }

    void aFileIsReadAsPeopleSaveItOrRefusedWithItsPlace()
    {
        const Ruleset expected{Permission::Ask, {{ToolOperation::Execute, {Permission::Allow, {{" rm * "}}}}}};
        QVERIFY(SP_MUST(rulesetFrom(
                    "\xef\xbb\xbf{'read': null,\r\n'Execute': {'Rules': [{'pattern': ' rm * ', 'action': 'Deny '}]}}"))
                == expected);
        QVERIFY(SP_MUST(rulesetFrom(rulesetAsJson(expected))) == expected);
        SP_CONTAINS(errorText(rulesetFrom("{'read': {'rule': []}}")), "read: “rule” is not");
        SP_CONTAINS(errorText(rulesetFrom("{'ls': {'rules': [{'pattern': 'a'}]}}")), "ls, rule 1: “action”");
        SP_CONTAINS(errorText(rulesetFrom("{'exec': {}}")), "“exec” is not one of");
        SP_CONTAINS(errorText(rulesetFrom("{'version': 2}")), "newer");
    }
};

SP_REGISTER_TEST(RulesetTest)

} // namespace sandpiper::test

#include "ruleset_test.moc"
