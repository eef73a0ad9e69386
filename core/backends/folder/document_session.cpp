#include "core/backends/folder/document_session.h"

#include "core/base/path.h"

namespace sandpiper::folder {
namespace {

class DocumentSession final : public Session
{
public:
    DocumentSession(std::string file, std::shared_ptr<Files> files)
        : m_file(std::move(file))
        , m_files(std::move(files))
    {}

    Result<SessionDetails> details(const Call &) override
    {
        return SessionDetails{.facts = {{"Document", m_file}}, .factsOnly = true};
    }

    Files *storedFiles() override { return m_files.get(); }

private:
    std::string m_file;
    std::shared_ptr<Files> m_files;
};

} // namespace

SessionInfo describeDocument(const std::string &hostName, const std::string &file)
{
    const std::string whole = path::name(file);
    const size_t dot = whole.rfind('.');
    const std::string name = dot == 0 ? whole : whole.substr(0, dot);
    SessionTraits traits;
    traits.blindSpot = "This is a document, so Sandpiper cannot see what other programs do to it.";
    traits.explainMissing(Abilities::all(), "It is a JSON document that stores files, so it cannot run commands.");
    return {.host = hostName,
            .id = name,
            .name = name,
            .state = SessionState::Folder,
            .tool = "StateBackend",
            .runtime = std::string(documentRuntime),
            .isolated = false,
            .abilities = {Ability::StoredFiles},
            .traits = std::move(traits)};
}

std::unique_ptr<Session> openDocument(const std::string &file, std::shared_ptr<Files> files)
{
    return std::make_unique<DocumentSession>(file, std::move(files));
}

} // namespace sandpiper::folder
