#include "core/transport/ssh/known_hosts.h"

#include "core/base/path.h"
#include "core/base/system/child_process.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <fmt/format.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <array>
#include <fcntl.h>
#include <unistd.h>

namespace sandpiper::ssh {
namespace {

std::string hashedName(const std::string &name)
{
    constexpr size_t saltSize = 20;
    const std::string salt = randomHex(saltSize);
    std::array<unsigned char, saltSize> digest{};
    HMAC(EVP_sha1(), salt.data(), static_cast<int>(salt.size()), reinterpret_cast<const unsigned char *>(name.data()),
         name.size(), digest.data(), nullptr);
    return "|1|" + encodeBase64(salt) + "|" + encodeBase64(std::string(digest.begin(), digest.end()));
}

/// Returns what must be written before another line can be.
std::string missingLineEnd(const Descriptor &file)
{
    char last = '\n';
    const off_t size = lseek(file.get(), 0, SEEK_END);
    return size > 0 && pread(file.get(), &last, 1, size - 1) == 1 && last != '\n' ? "\n" : "";
}

/// One write at the end, as ssh makes, so that no other line can suffer.
Result<void> appendLine(const std::string &file, const std::string &line)
{
    SP_TRY(makePrivateFolder(path::parent(file)));
    const Descriptor opened(::open(file.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
    if (!opened)
        return failSystem("Could not write to " + printable(file), errno);
    return writeAll(opened.get(), missingLineEnd(opened) + line + "\n", {});
}

} // namespace

std::string KnownHosts::Entry::place() const
{
    return printable(file) + " line " + line;
}

KnownHosts::KnownHosts(Settings settings, Environment environment)
    : m_settings(std::move(settings))
    , m_environment(std::move(environment))
{}

Result<KnownHosts> KnownHosts::lookUp(const Settings &settings, const Environment &environment, const Call &call)
{
    KnownHosts known(settings, environment);
    known.m_entries = SP_TRY(known.search(known.name(), call));
    if (std::ranges::count(known.m_entries, "CA", &Entry::marker) > 0)
        return fail(ErrorKind::Unsupported, "A certificate authority vouches for its host key.");
    return known;
}

std::vector<std::string> KnownHosts::algorithms() const
{
    const bool isKnown = std::ranges::count(m_entries, "", &Entry::marker) > 0;
    std::vector<std::string> usable = split(m_settings.value("hostkeyalgorithms"), ',');
    std::erase_if(usable, [&](const std::string &algorithm) {
        const auto fits = [&](const Entry &entry) {
            return entry.marker.empty() && entry.family == familyOf(algorithm);
        };
        return isKnown ? std::ranges::none_of(m_entries, fits) : familyOf(algorithm).empty();
    });
    return usable;
}

Result<std::string> KnownHosts::verify(const PublicKey &key, const Asker &ask, const Call &call) const
{
    const std::string shown = key.family() + " " + key.fingerprint();
    const auto lineFor = [&key](const Entries &entries, std::string_view marker) -> const Entry * {
        const auto found = std::ranges::find_if(entries, [&](const Entry &entry) {
            return entry.marker == marker && entry.fingerprint == key.fingerprint();
        });
        return found == entries.end() ? nullptr : &*found;
    };
    if (const Entry *revoked = lineFor(m_entries, "REVOKED"))
        return revokedHostKey(m_settings, shown + ", in " + revoked->place());
    if (const Entry *same = lineFor(m_entries, ""))
        return shown + ", known from " + same->place();
    if (const auto other = std::ranges::find(m_entries, "", &Entry::marker); other != m_entries.end())
        return changedHostKey(m_settings, "it shows " + shown + ", but " + other->place() + " has another",
                              commandLine({"ssh-keygen", "-f", other->file, "-R", name()}));

    // ssh also takes a key that is known for the same machine without its port.
    if (name().starts_with('[')) {
        const Entries portless = SP_TRY(search(m_settings.hostName(), call));
        if (const Entry *revoked = lineFor(portless, "REVOKED"))
            return revokedHostKey(m_settings, shown + ", in " + revoked->place());
        if (const Entry *same = lineFor(portless, ""))
            return shown + ", known from " + same->place();
    }
    return admit(key, ask, call);
}

std::string KnownHosts::name() const
{
    return knownHostName(m_settings);
}

Result<KnownHosts::Entries> KnownHosts::search(const std::string &name, const Call &call) const
{
    const std::string keygen = SP_TRY(findTool("ssh-keygen", m_environment));
    std::vector<std::string> files = m_settings.files("userknownhostsfile");
    std::ranges::move(m_settings.files("globalknownhostsfile"), std::back_inserter(files));

    Entries entries;
    for (const std::string &file : files) {
        if (access(file.c_str(), R_OK) != 0)
            continue;
        // For each match it prints "# Host NAME found: line N MARKER", and then "NAME FAMILY FINGERPRINT".
        const ProgramOutput said =
            SP_TRY(runForOutput({keygen, "-l", "-F", name, "-f", file}, {}, m_environment, call));
        if (said.exitCode > 1)
            return fail(ErrorKind::Invalid, printable(file) + " could not be searched for host keys.",
                        printable(trimmed(said.errors)));
        const std::vector<std::string> lines = split(said.output, '\n');
        for (size_t place = 0; place + 1 < lines.size(); ++place) {
            const std::vector<std::string> heading = split(lines[place], ' ');
            const std::vector<std::string> key = split(lines[place + 1], ' ');
            if (lines[place].starts_with("# Host ") && heading.size() >= 6 && key.size() >= 3 && key[0] != "#")
                entries.push_back({file, heading[5], heading.size() > 6 ? heading[6] : "", key[1], key[2]});
        }
    }
    return entries;
}

Result<std::string> KnownHosts::admit(const PublicKey &key, const Asker &ask, const Call &call) const
{
    const std::string shown = key.family() + " " + key.fingerprint();
    const std::string strictness = m_settings.value("stricthostkeychecking");
    if (strictness != "false" && strictness != "accept-new") {
        if (strictness != "ask" || !ask)
            return unknownHostKey(m_settings, shown, strictness == "ask");
        const Question question{
            Question::Kind::Trust, "Trust " + m_settings.address().host + "?",
            fmt::format("{} is not among your known hosts. Its {} key has the fingerprint\n\n{}\n\nTrust it only if "
                        "that is the one its administrator gave you.",
                        printable(name()), key.family(), key.fingerprint())};
        if (!ask(question, call)) {
            SP_TRY(call.check());
            return declinedHostKey(m_settings);
        }
    }
    // Like ssh, go on even if it cannot be saved.
    const Result<std::string> file = save(key);
    return shown + (file ? ", now saved in " + printable(*file) : ", trusted this once. " + file.error().message);
}

Result<std::string> KnownHosts::save(const PublicKey &key) const
{
    const std::vector<std::string> files = m_settings.files("userknownhostsfile");
    if (files.empty())
        return fail(ErrorKind::Invalid, "There is no UserKnownHostsFile to save it in.");
    const std::string host = m_settings.isOn("hashknownhosts") ? hashedName(name()) : name();
    SP_TRY(appendLine(files.front(), host + " " + key.type() + " " + encodeBase64(key.blob)));
    return files.front();
}

std::string knownHostName(const Settings &settings)
{
    if (std::string alias = settings.value("hostkeyalias"); !alias.empty())
        return alias;
    return settings.port() == 22 ? settings.hostName() : fmt::format("[{}]:{}", settings.hostName(), settings.port());
}

void endLastKnownHost(const Settings &settings)
{
    const std::vector<std::string> files = settings.files("userknownhostsfile");
    const Descriptor opened(files.empty() ? -1 : ::open(files.front().c_str(), O_RDWR | O_APPEND | O_CLOEXEC));
    if (opened)
        ignoreFailure(writeAll(opened.get(), missingLineEnd(opened), {}));
}

Failure unknownHostKey(const Settings &settings, const std::string &key, bool couldAsk)
{
    return fail(ErrorKind::Denied, "The host key of " + settings.address().host + " is not known.", key,
                couldAsk ? "Connect once from a terminal or the window, and compare its fingerprint there."
                         : "StrictHostKeyChecking forbids asking: add the key to your known hosts yourself.");
}

Failure declinedHostKey(const Settings &settings)
{
    return fail(ErrorKind::Denied, "The host key of " + settings.address().host + " was not trusted.", {},
                "Reconnect to see the question again.");
}

Failure changedHostKey(const Settings &settings, const std::string &detail, const std::string &removal)
{
    return fail(ErrorKind::Denied,
                "The host key of " + settings.address().host + " has changed, so nothing was sent to it.", detail,
                "Someone may be intercepting the connection. If the host's administrator confirms the new key, remove "
                "the old one: "
                    + printable(removal));
}

Failure revokedHostKey(const Settings &settings, const std::string &detail)
{
    return fail(ErrorKind::Denied,
                "The host key of " + settings.address().host + " has been revoked, so nothing was sent to it.", detail,
                "Ask its administrator to replace the key.");
}

} // namespace sandpiper::ssh
