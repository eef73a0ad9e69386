#include "core/store/drafts.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <algorithm>
#include <unistd.h>

namespace sandpiper {
namespace {

constexpr int draftVersion = 1;

Result<FileDraft> readDraft(const std::string &location)
{
    // JSON writes a control character as six bytes.
    const Json document = SP_TRY(readJsonFile(location, 8 * DraftStore::maxTextBytes));
    SP_TRY(checkVersion(document, location, draftVersion));
    const JsonView stored = document;
    const std::optional<std::string> file = decodeBase64(stored["file_b64"].text());
    const std::optional<std::string> original = decodeBase64(stored["original_b64"].text());
    if (!file || !file->starts_with('/') || !original || !stored["text"].isText())
        return fail(ErrorKind::Malformed, printable(location) + " is not a complete draft.", {},
                    "It has been left as it is.");
    return FileDraft{*file, *original, stored["text"].text(), stored["encoding"].text()};
}

/// What cannot be read, such as a newer Sandpiper's draft, is neither replaced nor deleted.
Result<void> checkDraftIsOurs(const std::string &location)
{
    return fileExists(location) ? readDraft(location).map([](const FileDraft &) {}) : Result<void>();
}

std::vector<std::string> draftNamesIn(const std::string &folder)
{
    std::vector<std::string> names = namesIn(folder, SIZE_MAX).value_or(std::vector<std::string>());
    std::erase_if(names, [](const std::string &name) { return name.starts_with('.') || !name.ends_with(".json"); });
    return names;
}

} // namespace

DraftStore::DraftStore(const std::string &dataFolder, const SessionKey &session)
    : m_folder(path::join(dataFolder, "drafts/" + fingerprint(session.host + "/" + session.id)))
    , m_session(session)
{}

std::string DraftStore::locationOf(const std::string &file) const
{
    return path::join(m_folder, fingerprint(file) + ".json");
}

DraftStore::Contents DraftStore::load() const
{
    Contents contents;
    for (const std::string &name : draftNamesIn(m_folder)) {
        if (Result<FileDraft> draft = readDraft(path::join(m_folder, name)))
            contents.drafts.push_back(std::move(*draft));
        else
            contents.problems.push_back(draft.error());
    }
    std::ranges::sort(contents.drafts, {}, &FileDraft::file);
    return contents;
}

Result<void> DraftStore::save(const FileDraft &draft) const
{
    if (draft.text.size() > maxTextBytes)
        return fail(ErrorKind::TooLarge, "A draft can be at most " + formatSize(maxTextBytes) + ".");
    const std::string location = locationOf(draft.file);
    SP_TRY(checkDraftIsOurs(location));
    if (!fileExists(location) && draftNamesIn(m_folder).size() >= maxPerSession)
        return fail(ErrorKind::TooLarge, "This session already has " + counted(maxPerSession, "draft") + ".");
    SP_TRY(makePrivateFolder(m_folder));
    // The host, the session and the readable name are for a person who looks for a draft whose session has gone.
    return savePrivateFile(location, toJsonText({{"version", draftVersion},
                                                 {"host", m_session.host},
                                                 {"session", m_session.id},
                                                 {"file", printable(draft.file)},
                                                 {"file_b64", encodeBase64(draft.file)},
                                                 {"original_b64", encodeBase64(draft.original)},
                                                 {"encoding", draft.encoding},
                                                 {"text", draft.text}}));
}

Result<void> DraftStore::discard(const std::string &file) const
{
    const std::string location = locationOf(file);
    SP_TRY(checkDraftIsOurs(location));
    if (unlink(location.c_str()) != 0 && errno != ENOENT)
        return failSystem("Could not delete " + printable(location), errno);
    // This removes the folder only if it is empty.
    rmdir(m_folder.c_str());
    return {};
}

} // namespace sandpiper
