#include "core/transport/ssh/exchange_memory.h"

#include "core/base/formats/document.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

namespace sandpiper::ssh {
namespace {

constexpr int exchangeMemoryVersion = 1;
constexpr const char *exchangeMemoryFile = "/ssh-exchanges.json";

std::string keyOfServer(const Settings &server)
{
    return fingerprint(server.destination() + " " + server.value("proxyjump") + " " + server.value("kexalgorithms"));
}

} // namespace

ExchangeMemory::ExchangeMemory(const Environment &environment)
    : m_folder(Folders::from(environment).data)
{}

std::string ExchangeMemory::recall(const Settings &server) const
{
    const Json document = readDocumentIfAny(m_folder + exchangeMemoryFile, exchangeMemoryVersion).value_or(Json());
    return JsonView(document)["servers"][keyOfServer(server)].text();
}

void ExchangeMemory::remember(const Settings &server, const std::string &exchange, const Call &call) const
{
    const auto add = [&](Json &document) -> Result<void> {
        if (!document["servers"].is_object())
            document["servers"] = Json::object();
        document["servers"][keyOfServer(server)] = exchange;
        return {};
    };
    // Without the file, the next connection only has to find out again.
    ignoreFailure(editDocument(m_folder + exchangeMemoryFile, exchangeMemoryVersion, add, call));
}

} // namespace sandpiper::ssh
