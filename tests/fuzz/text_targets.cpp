// Files and text that agents or users write.

#include "core/backends/folder/state_document.h"
#include "core/backends/kubernetes/kubeconfig.h"
#include "core/backends/kubernetes/label_selector.h"
#include "core/base/formats/shell_syntax.h"
#include "core/base/path.h"
#include "core/base/secrets/masking.h"
#include "core/base/text.h"
#include "core/git/git_folder.h"
#include "core/git/git_index.h"
#include "core/git/git_objects.h"
#include "core/git/git_settings.h"
#include "core/monitor/session_filter.h"
#include "core/permissions/command_paths.h"
#include "core/permissions/command_words.h"
#include "core/permissions/rule_pattern.h"
#include "core/permissions/ruleset_file.h"
#include "core/policy/allowlist.h"
#include "core/policy/overrides_file.h"
#include "core/policy/profile_store.h"
#include "core/transport/ssh/settings.h"
#include "core/workspace/data_formats.h"
#include "core/workspace/editable_text.h"
#include "core/workspace/history/snapshot.h"
#include "tests/fuzz/targets.h"

namespace sandpiper::fuzz {
namespace {

bool readAnyText(const std::string &text)
{
    const std::string shown = printable(text);
    require(isUtf8(shown) && shown.find_first_of("\n\r\x1b") == std::string::npos);
    require(decodeBase64(encodeBase64(text)) == text);
    require(!contains(path::resolve("/root", text) + "/", "/../"));
    std::ignore = std::tuple(maskSecretsByLine(text), displayWidth(text), decodeBase64(text), isPlainGitConfig(text));
    return true;
}

bool readValue(const std::string &text)
{
    const std::optional<Timestamp> time = parseTimestamp(text);
    const bool isQuantity = parseSize(text).map(formatSize) || parseDuration(text).map(formatAge);
    const bool isAddress = parseAllowlistEntry(text) || ssh::parseAddress(text);
    return (time && !formatUtc(*time).empty()) || isQuantity || isAddress;
}

bool readFilter(const std::string &text)
{
    const Result<SessionFilter> filter = SessionFilter::parse(text);
    if (filter)
        std::ignore = filter->accepts({}, now());
    return kubernetes::LabelSelector::parse(text) || filter;
}

bool readCommandLine(const std::string &line)
{
    const std::vector<std::string> words = shellWords(line);
    std::ignore = std::tuple(scriptIn(words), scriptAmong(words), pathsInCommand(line, "/w"));
    return !words.empty();
}

bool readPattern(const std::string &glob)
{
    const Result<RulePattern> pattern = RulePattern::compile(glob.substr(0, maxPatternLength));
    if (pattern)
        std::ignore = pattern->matches(U"src/a b/.env");
    return pattern.has_value();
}

bool readRules(const std::string &text)
{
    const Result<Ruleset> ruleset = parseRuleset(text, "rules");
    if (ruleset)
        require(parseRuleset(rulesetAsJson(*ruleset), "rules") == ruleset);
    return ruleset.has_value();
}

bool readProfile(const std::string &text)
{
    const Result<Profile> profile = profileFromJson("mine", text);
    if (profile)
        require(profileFromJson("mine", profileAsJson(*profile)).has_value());
    return profile.has_value();
}

bool readPreview(const std::string &bytes)
{
    require(parseCsv(bytes).columns <= CsvTable::maxColumns);
    std::ignore = indentJson(bytes);
    const Result<EditableText> editable = EditableText::of(bytes);
    // Opening a file and saving it changes nothing.
    if (editable)
        require(editable->toBytes(editable->text()).value_or(bytes) == bytes);
    return editable.has_value();
}

bool readSnapshot(const std::string &bytes)
{
    const Result<Snapshot> snapshot = Snapshot::fromBytes(bytes);
    if (snapshot)
        require(Snapshot::fromBytes(snapshot->toBytes()) == snapshot);
    return snapshot.has_value();
}

bool readTree(const std::string &bytes)
{
    const Result<std::vector<GitTreeEntry>> entries = parseGitTree(bytes);
    for (const GitTreeEntry &entry : entries.value_or(std::vector<GitTreeEntry>()))
        require(path::parent(path::resolve("/root", entry.name)) == "/root");
    return entries.has_value();
}

bool readCommit(const std::string &bytes)
{
    const bool isSound = checkGitObject(ObjectStore::Kind::Commit, bytes).has_value();
    return parseGitCommit(bytes).has_value() && isSound;
}

bool readIndex(const std::string &bytes)
{
    return GitIndex(bytes).skips("a");
}

bool readKubeconfig(const std::string &text)
{
    const Result<kubernetes::Kubeconfig> config = kubernetes::Kubeconfig::load(fileWith(text), Environment());
    return config && config->resolve("c");
}

bool readSshSettings(const std::string &dump)
{
    const ssh::Settings settings({"box"}, dump);
    std::ignore = std::tuple(settings.files("identityfile"), settings.connectTimeout(), settings.keepAliveInterval(),
                             settings.withTokens(settings.value("proxycommand")), settings.checkForLibrary());
    return !settings.hostName().empty();
}

bool readStateDocument(const std::string &text)
{
    const Result<Listing> top = folder::StateDocument(fileWith(text)).list("/", {});
    for (const FileEntry &entry : top.value_or(Listing()).entries)
        require(path::isPlainName(entry.name));
    return top.has_value();
}

} // namespace

Targets textTargets()
{
    using namespace std::string_literals;
    const Snapshot snapshot{.items = {{.file = "a", .size = 1, .contents = ObjectId()},
                                      {.file = "l", .type = FileType::Link, .target = "a"}},
                            .omissions = {{"big", "Too large."}}};
    const auto readOverrides = [](const std::string &text) { return readOverridesFile(fileWith(text)).has_value(); };
    return {
        {"any-text", {readAnyText, {"curl -u a:b --token=x https://u:p@h/../é\n[core]\n\tbare = false\n"}}},
        {"command-line", {readCommandLine, {"env A=1 sh -c 'cat \"$HOME/a b\" >x; rm -- \\y'"}}},
        {"filter", {readFilter, {"state:running,paused -tool:\"a b\" idle >= 10m", "a=b,c in (d,e),!f"}}},
        {"git-commit",
         {readCommit,
          {"tree " + std::string(40, 'a') + "\nauthor A <a@b> 1 +0000\ncommitter A <a@b> 1 +0000\n\nWhy\n"}}},
        {"git-index",
         {readIndex,
          {"DIRC\0\0\0\4\0\0\0\1"s + std::string(60, '\0') + "\x40\1\x40\0\0"s + "a\0"s + std::string(20, 'x')}}},
        {"git-tree", {readTree, {"100644 a.txt\0abcdefghijklmnopqrst40000 src\0abcdefghijklmnopqrst"s}}},
        {"kubeconfig",
         {readKubeconfig,
          {"contexts: [{name: c, context: {cluster: k, user: u}}]\nusers: [{name: u, user: &a {token: t}}]\n"
           "clusters: [{name: k, cluster: {server: 'https://h', other: *a}}]\n"}}},
        {"overrides", {readOverrides, {jsonSeed("{'max_sessions': 5, 'mem_limit': '1g', 'cpus': 0.5}")}}},
        {"preview",
         {readPreview, {"a,\"b\"\"c\"\r\n1,2\r\n", "\xff\xfeh\0i\0\n\0"s, jsonSeed("{'a': [1, {'b': null}]}")}}},
        {"profile", {readProfile, {profileAsJson({.mounts = {{"/a", "/b"}}, .memoryFolders = {{"/t", mebibyte}}})}}},
        {"rule-pattern", {readPattern, {"**/[!a-c]?*.env"}}},
        {"ruleset",
         {readRules,
          {jsonSeed(
              "{'default': 'ask', 'read': {'default': 'allow', 'rules': [{'pattern': '*', 'action': 'deny'}]}}")}}},
        {"snapshot", {readSnapshot, {snapshot.toBytes()}}},
        {"ssh-settings",
         {readSshSettings, {"hostname h\nport 22\nconnecttimeout 5\nidentityfile ~/%u\nproxycommand nc %h %p\n"}}},
        {"state-document",
         {readStateDocument,
          {jsonSeed("{'/a/b.txt': {'content': ['one', 'two'], 'modified_at': '2026-01-02T03:04:05Z'}}")}}},
        {"value",
         {readValue, {"1.5 GiB", "1h 30m", "2026-01-02T03:04:05.678+01:00", "*.a.example:443", "me@[::1]:22"}}},
    };
}

} // namespace sandpiper::fuzz
