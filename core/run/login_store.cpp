#include "core/run/login_store.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <algorithm>
#include <unistd.h>

namespace sandpiper::run {
namespace {

constexpr int loginVersion = 1;
constexpr size_t maxLoginFileBytes = 256 * kibibyte;
constexpr std::string_view loginEnding = ".json";

} // namespace

LoginStore::LoginStore(Folders folders)
    : m_folders(std::move(folders))
{}

std::string LoginStore::fileOf(const std::string &agent) const
{
    return m_folders.data + "/logins/" + agent + std::string(loginEnding);
}

Result<FileTexts> LoginStore::load(const KnownAgent &agent) const
{
    if (agent.login.empty())
        return FileTexts();
    const Json document = SP_TRY(readDocumentIfAny(fileOf(agent.name), loginVersion));
    FileTexts files = JsonView(document)["files"].textMap();
    std::erase_if(files, [&agent](const auto &file) { return std::ranges::count(agent.login, file.first) == 0; });
    return files;
}

Result<std::string> LoginStore::keep(SessionHandle &session, const Call &call) const
{
    const SessionInfo &info = session.info();
    const Work work = SP_TRY(session.host().workOf(info.id).load());
    const std::vector<KnownAgent> agents = SP_TRY(loadKnownAgents(m_folders.settings));
    const auto agent = std::ranges::find(agents, work.agent, &KnownAgent::name);
    if (agent == agents.end() || agent->login.empty())
        return fail(ErrorKind::Unsupported, info.address() + " does not run an agent whose log-in Sandpiper knows.");

    FileTexts files;
    for (const std::string &file : agent->login) {
        const Result<std::string> text =
            readWholeFile(session, path::join(Provision::home, file), maxLoginFileBytes, call);
        if (!failedWith(text, ErrorKind::NotFound))
            files[file] = SP_TRY(text);
    }
    const auto first = files.find(agent->login.front());
    if (first == files.end() || contains(first->second, BrokeredKey::placeholder))
        return fail(ErrorKind::NotFound, agent->title + " has not logged in inside " + info.address() + ".", {},
                    "Log in there first, in the agent's own way.");
    const auto store = [&files](Json &document) -> Result<void> {
        document["files"] = files;
        return {};
    };
    SP_TRY(session.recorded("Keep its log-in for " + agent->title,
                            [&] { return editDocument(fileOf(agent->name), loginVersion, store, call); }));
    return agent->name;
}

std::vector<std::string> LoginStore::list() const
{
    std::vector<std::string> agents;
    for (const std::string &name : namesIn(path::parent(fileOf({})), SIZE_MAX).value_or(std::vector<std::string>())) {
        if (name.ends_with(loginEnding))
            agents.push_back(name.substr(0, name.size() - loginEnding.size()));
    }
    std::ranges::sort(agents);
    return agents;
}

Result<void> LoginStore::forget(const std::string &agent) const
{
    if (std::ranges::count(list(), agent) == 0)
        return fail(ErrorKind::NotFound, "No log-in is kept for “" + printable(agent) + "”.", {},
                    "“sandpiperctl login ls” lists them.");
    return unlink(fileOf(agent).c_str()) == 0 ? Result<void>()
                                              : failSystem("Could not delete " + printable(fileOf(agent)), errno);
}

} // namespace sandpiper::run
