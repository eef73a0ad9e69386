#include "core/transport/ssh/libssh2/keyring.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/transport/ssh/askpass.h"
#include "core/transport/ssh/settings.h"

#include <array>

namespace sandpiper::ssh {

Result<Keyring::Unlocked> Keyring::unlock(const std::string &identityFile, const std::string &host, const Asker &ask,
                                          const Call &call)
{
    const std::unique_lock lock = SP_TRY(lockWithin(m_unlocking, call));
    const Agent agent(SP_TRY(agentSocket(call)));
    const std::string contents = fingerprint(SP_TRY(readFile(identityFile, mebibyte)));
    if (const auto kept = m_keys.find(contents); kept != m_keys.end())
        return Unlocked{agent, kept->second};

    const size_t before = SP_TRY(agent.keys(call)).size();
    SP_TRY(add(identityFile, host, ask, call));
    const std::vector<PublicKey> keys = SP_TRY(agent.keys(call));
    const std::optional<PublicKey> key = keys.size() > before ? keys.back() : publicKeyOf(identityFile);
    if (!key)
        return fail(ErrorKind::Exists, printable(identityFile) + " is a copy of another key.");
    m_keys[contents] = *key;
    return Unlocked{agent, *key};
}

std::optional<std::string> Keyring::password(const std::string &account) const
{
    const std::scoped_lock lock(m_mutex);
    const auto kept = m_passwords.find(account);
    return kept == m_passwords.end() ? std::nullopt : std::optional(kept->second);
}

void Keyring::keepPassword(const std::string &account, const std::optional<std::string> &password)
{
    const std::scoped_lock lock(m_mutex);
    if (password)
        m_passwords[account] = *password;
    else
        m_passwords.erase(account);
}

Result<std::string> Keyring::agentSocket(const Call &call)
{
    if (m_agent && !m_agent->exitCode())
        return m_folder->file("agent");

    m_keys.clear();
    m_folder.emplace(SP_TRY(makeSocketFolder(m_environment.get("XDG_RUNTIME_DIR"))));
    const std::string program = SP_TRY(findTool("ssh-agent", m_environment));
    Pipe said = SP_TRY(makePipe());
    ChildProcess agent = SP_TRY(ChildProcess::start({program, "-D", "-s", "-a", m_folder->file("agent")},
                                                    {.output = said.writeEnd.get()}, m_environment));
    said.writeEnd.close();
    // The agent prints its address once it listens there.
    std::array<char, kibibyte> address;
    if (SP_TRY(readSome(said.readEnd.get(), address, call.within(10s))) == 0)
        return fail(ErrorKind::Failed, "ssh-agent did not start.");
    m_agent.emplace(std::move(agent));
    return m_folder->file("agent");
}

Result<void> Keyring::add(const std::string &identityFile, const std::string &host, const Asker &ask, const Call &call)
{
    // ssh-add would go on asking until it is given an empty passphrase.
    const Asker thrice = [ask, tries = 0](const Question &question, const Call &asking) mutable {
        return ++tries > 3 ? std::string() : ask(question, asking);
    };
    const std::unique_ptr<Askpass> askpass = SP_TRY(Askpass::start(host, ask ? thrice : ask, m_environment));
    std::map<std::string, std::string> variables = askpass->environment().variables();
    variables["SSH_AUTH_SOCK"] = m_folder->file("agent");
    const std::string program = SP_TRY(findTool("ssh-add", m_environment));
    ChildProcess adder =
        SP_TRY(ChildProcess::start({program, "-q", "-k", "--", identityFile}, {}, Environment(std::move(variables))));
    while (!adder.exitCode() && !askpass->declined() && sleepFor(2ms, call.stop))
        continue;
    SP_TRY(call.check());

    if (adder.exitCode() == 0)
        return {};
    const std::string complaint = adder.errors();
    if (contains(complaint, "too open"))
        return fail(ErrorKind::Denied, printable(identityFile) + " is not used, because others can read it.");
    if (askpass->declined() && ask)
        return fail(ErrorKind::Cancelled, "No passphrase was given.");
    if (askpass->declined() || complaint.empty())
        return fail(ErrorKind::Conflict, printable(identityFile) + " needs its passphrase.");
    return fail(ErrorKind::Denied, printable(identityFile) + " cannot be read as a private key.");
}

} // namespace sandpiper::ssh
