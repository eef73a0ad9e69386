#include "core/permissions/approval_box.h"

#include "core/base/disk.h"
#include "core/base/document.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/permissions/approval_json.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace sandpiper {
namespace {

constexpr int requestVersion = 1;
constexpr size_t approvalIdLength = 8;
constexpr std::string_view requestEnding = ".json";

Result<AtomicFile> draftOf(const std::string &file, std::string_view contents)
{
    AtomicFile draft = SP_TRY(AtomicFile::create(file, 0600));
    SP_TRY(draft.write(contents));
    return draft;
}

Result<void> publish(AtomicFile &draft)
{
    return draft.commit(AtomicFile::Existing::Refuse, AtomicFile::Flush::No);
}

} // namespace

ApprovalBox::ApprovalBox(const std::string &dataFolder)
    : m_folder(path::join(dataFolder, "approvals"))
{}

std::string ApprovalBox::requestFile(const std::string &id) const
{
    return path::join(m_folder, id).append(requestEnding);
}

std::string ApprovalBox::answerFile(const std::string &id) const
{
    return path::join(m_folder, id + ".answer");
}

void ApprovalBox::discard(const std::string &id) const
{
    unlink(requestFile(id).c_str());
    unlink(answerFile(id).c_str());
}

/// The request lives for as long as the descriptor does.
Result<Descriptor> ApprovalBox::post(const Request &request, const Call &call)
{
    SP_TRY(makePrivateFolder(m_folder));
    const Descriptor turn = SP_TRY(lockFolder(m_folder, call.within(10s)));
    const auto isItsOwn = [&request](const Approval &other) {
        return other.host == request.approval.host && other.session == request.approval.session;
    };
    if (std::cmp_greater_equal(std::ranges::count_if(SP_TRY(waiting(call)), isItsOwn), mostForOneSession))
        return fail(ErrorKind::TooLarge, counted(mostForOneSession, "call") + " of this session are waiting already.");

    Json document = approvalToJson(request.approval);
    document.update({{"version", requestVersion},
                     {"ruleset", request.rules.file()},
                     {"preset", request.rules.preset()},
                     {"always", request.alwaysAllows}});
    AtomicFile draft = SP_TRY(draftOf(requestFile(request.approval.id), toJsonText(document)));
    Descriptor life(fcntl(draft.descriptor(), F_DUPFD_CLOEXEC, 0));
    if (flock(life.get(), LOCK_EX) != 0)
        return failSystem("Could not lock a request in " + printable(m_folder), errno);
    SP_TRY(publish(draft));
    return life;
}

Result<std::optional<Answer>> ApprovalBox::ask(Request request, const std::function<void()> &posted, const Call &call)
{
    const std::string id = randomHex(approvalIdLength);
    request.approval.id = id;
    const Descriptor life = SP_TRY(post(request, call));
    posted();

    const Call patience = call.within(request.approval.expiresAt - request.approval.askedAt);
    while (!fileExists(answerFile(id)) && patience.check())
        sleepFor(25ms, call.stop);

    // Answers are written under this lock, so none that its giver saw succeed comes too late.
    const Result<Descriptor> turn = lockFolder(m_folder, Call().within(10s));
    const std::optional<Answer> given = answerNamed(readFile(answerFile(id), kibibyte).value_or(""));
    discard(id);
    SP_TRY(call.check());
    return given;
}

Result<ApprovalBox::Request> ApprovalBox::readIfWaiting(const std::string &id) const
{
    const bool isId = id.size() == approvalIdLength && parseInteger<std::uint64_t>(id, 16);
    const Descriptor file(isId ? open(requestFile(id).c_str(), O_RDONLY | O_CLOEXEC) : -1);
    if (!file)
        return noLongerWaiting();
    if (flock(file.get(), LOCK_SH | LOCK_NB) == 0) {
        discard(id);
        return noLongerWaiting();
    }
    const Result<Json> document = readDocument(requestFile(id), requestVersion);
    if (fileExists(answerFile(id)) || failedWith(document, ErrorKind::NotFound))
        return noLongerWaiting();
    SP_TRY(document);
    const JsonView stored = *document;
    return Request{approvalIn(stored), StoredRuleset(stored["ruleset"].text(), stored["preset"].text()),
                   stored["always"].texts()};
}

Result<std::vector<Approval>> ApprovalBox::waiting(const Call &)
{
    std::vector<Approval> all;
    Result<Descriptor> folder = openFolder(m_folder);
    if (failedWith(folder, ErrorKind::NotFound))
        return all;
    for (const std::string &name : SP_TRY(namesIn(SP_TRY(std::move(folder)), SIZE_MAX))) {
        if (!name.ends_with(requestEnding))
            continue;
        if (const Result<Request> request = readIfWaiting(name.substr(0, name.size() - requestEnding.size())))
            all.push_back(request->approval);
    }
    std::ranges::sort(all, {}, [](const Approval &one) { return std::tie(one.askedAt, one.id); });
    return all;
}

Result<void> ApprovalBox::answer(const std::string &id, Answer answer, const Call &call)
{
    SP_TRY(readIfWaiting(id));
    const Descriptor turn = SP_TRY(lockFolder(m_folder, call.within(10s)));
    Request request = SP_TRY(readIfWaiting(id));
    if (answer == Answer::Always) {
        const ToolOperation operation = SP_TRY(operationNamed(request.approval.operation));
        SP_TRY(request.rules.allowAlways(operation, request.alwaysAllows, call));
    }
    AtomicFile draft = SP_TRY(draftOf(answerFile(id), nameOf(answer)));
    return publish(draft);
}

} // namespace sandpiper
