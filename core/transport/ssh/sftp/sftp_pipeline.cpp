#include "core/transport/ssh/sftp/sftp_pipeline.h"

#include "core/base/log.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <utility>

namespace sandpiper::sftp {

using ssh::SftpMessage;

struct Pipeline::FolderReading
{
    std::string path;
    Callback<Listing> done;
    std::string handle;
    Result<Listing> listing;
    size_t seen = 0;
    size_t awaited = 0;
    bool hasEnded = false;
};

void Pipeline::queue(Step step)
{
    (m_isRunning ? m_following : m_fresh).push_back(std::move(step));
}

Result<void> Pipeline::run(const Call &call)
{
    constexpr size_t maxInFlight = 300;
    constexpr size_t maxWeight = 256 * kibibyte;
    std::deque<Step> sent;
    size_t weight = 0;
    if (log::isVerbose() && !m_fresh.empty())
        log::trace("Ask by SFTP for " + counted(m_fresh.size(), "operation") + " together");
    m_isRunning = true;
    while (!m_fresh.empty() || !m_following.empty() || !sent.empty()) {
        // Small requests cannot clog the link, so only the bytes of files wait for the channel's window.
        while ((!m_fresh.empty() || !m_following.empty())
               && (m_channel.hasRoom()
                   || (sent.size() < (m_following.empty() ? 1 : 4) * maxInFlight && weight < maxWeight))) {
            std::deque<Step> &waiting = m_following.empty() ? m_fresh : m_following;
            const Step &step = sent.emplace_back(std::move(waiting.front()));
            waiting.pop_front();
            m_channel.request(step.request.type, step.request.body, step.payload);
            weight += step.weight;
        }
        sent.front().handle(SP_TRY(m_channel.answer(call)));
        weight -= sent.front().weight;
        sent.pop_front();
    }
    m_isRunning = false;
    return {};
}

void Pipeline::carryOut(Request request, Callback<void> done)
{
    std::string file = request.file;
    queue({std::move(request), [file = std::move(file), done = std::move(done)](const ssh::SftpAnswer &answer) {
               done(answer.as(SftpMessage::Status, file).map([](const BinaryReader &) {}));
           }});
}

void Pipeline::close(const std::string &handle, const std::string &file, Callback<void> done)
{
    carryOut({SftpMessage::Close, BinaryWriter().string(handle), file}, std::move(done));
}

void Pipeline::linkStat(const std::string &file, Callback<FileEntry> done)
{
    queue(
        {{SftpMessage::LinkStat, BinaryWriter().string(file)},
         [file, done = std::move(done)](const ssh::SftpAnswer &answer) {
             done(answer.as(SftpMessage::Attributes, file).map([](BinaryReader body) { return readAttributes(body); }));
         }});
}

void Pipeline::list(const std::string &folder, Callback<Listing> done)
{
    const auto reading = std::make_shared<FolderReading>(FolderReading{folder, std::move(done)});
    queue({{SftpMessage::OpenFolder, BinaryWriter().string(folder)}, [this, reading](const ssh::SftpAnswer &answer) {
               Result<BinaryReader> opened = answer.as(SftpMessage::Handle, reading->path);
               if (!opened)
                   return reading->done(Failure(opened.error()));
               reading->handle = opened->string();
               askForNames(reading);
           }});
}

/// A small folder comes in one answer, and the second says that it has ended. A large one is asked ever further ahead.
void Pipeline::askForNames(const std::shared_ptr<FolderReading> &folder)
{
    constexpr size_t fullAnswer = 100;
    constexpr size_t furthestAhead = 32;
    const auto take = [this, folder](const ssh::SftpAnswer &answer) {
        --folder->awaited;
        const size_t seenBefore = folder->seen;
        if (!folder->hasEnded && !answer.isEndOfFile()) {
            const auto add = [&](BinaryReader names) { return takeEntries(names, *folder->listing, folder->seen); };
            if (const Result<void> taken = answer.as(SftpMessage::Names, folder->path).and_then(add); !taken)
                folder->listing = Failure(taken.error());
        }
        folder->hasEnded = folder->seen == seenBefore || !folder->listing || folder->listing->truncated;
        const bool isLarge = folder->seen - seenBefore >= fullAnswer && folder->awaited < furthestAhead;
        if (!folder->hasEnded && (folder->awaited == 0 || isLarge))
            askForNames(folder);
        else if (folder->awaited == 0)
            finishListing(folder);
    };
    for (int count = 0; count < 2; ++count, ++folder->awaited)
        queue({{SftpMessage::ReadFolder, BinaryWriter().string(folder->handle)}, take});
}

void Pipeline::finishListing(const std::shared_ptr<FolderReading> &folder)
{
    for (size_t place = 0; folder->listing && place < folder->listing->entries.size(); ++place) {
        FileEntry &entry = folder->listing->entries[place];
        if (entry.type == FileType::Link)
            queue({{SftpMessage::ReadLink, BinaryWriter().string(path::join(folder->path, entry.name))},
                   [&entry](const ssh::SftpAnswer &answer) {
                       entry.target = answer.as(SftpMessage::Names, {}).map(onlyName).value_or("");
                   }});
    }
    close(folder->handle, folder->path, [folder](const Result<void> &) { folder->done(std::move(folder->listing)); });
}

void Pipeline::read(const std::string &file, std::uint64_t size, Callback<std::string> done)
{
    queue(
        {opening(file), [this, file, size, done = std::move(done)](const ssh::SftpAnswer &opened) {
             Result<BinaryReader> body = opened.as(SftpMessage::Handle, file);
             if (!body)
                 return done(Failure(body.error()));
             const std::string handle(body->string());
             const auto bytes = std::make_shared<std::string>();
             // One byte more is asked for, which shows a file that has grown.
             for (std::uint64_t offset = 0; offset <= size; offset += pieceSize) {
                 const size_t wanted = std::min<std::uint64_t>(pieceSize, size + 1 - offset);
                 const auto take = [bytes, offset, wanted](const ssh::SftpAnswer &answer) {
                     if (Result<BinaryReader> data = answer.as(SftpMessage::Data, {}); data && bytes->size() == offset)
                         bytes->append(data->string().substr(0, wanted));
                 };
                 queue(
                     {{SftpMessage::Read, BinaryWriter().string(handle).uint64(offset).uint32(wanted)}, take, wanted});
             }
             close(handle, file, [bytes, size, file, done](const Result<void> &) {
                 done(bytes->size() == size ? Result<std::string>(std::move(*bytes))
                                            : failOnFile(ErrorKind::Failed, file, "changed while it was read."));
             });
         }});
}

void Pipeline::create(const std::string &file, const NewFile &how, std::string_view bytes, Callback<void> done)
{
    const auto fill = [this, how, bytes, folder = path::parent(file),
                       done = std::move(done)](const ssh::SftpAnswer &opened) {
        Result<BinaryReader> body = opened.as(SftpMessage::Handle, folder);
        if (!body)
            return done(Failure(body.error()));
        const std::string handle(body->string());
        const auto outcome = std::make_shared<Result<void>>();
        const auto note = [outcome](const Result<void> &step) { *outcome = *outcome ? step : *outcome; };
        if (how.owner)
            carryOut(ofHandle(ownerChange(handle, *how.owner), folder),
                     how.ownerIsOptional ? Callback<void>(ignoreFailure<void>) : note);
        if (how.exactPermissions)
            carryOut(ofHandle(modeChange(handle, *how.exactPermissions), folder), note);
        for (size_t offset = 0; offset < bytes.size(); offset += pieceSize) {
            const std::string_view piece = bytes.substr(offset, pieceSize);
            const auto take = [note, folder](const ssh::SftpAnswer &answer) {
                note(answer.as(SftpMessage::Status, folder).map([](const BinaryReader &) {}));
            };
            queue({{SftpMessage::Write, BinaryWriter().string(handle).uint64(offset)}, take, piece.size(), piece});
        }
        close(handle, folder, [outcome, done](const Result<void> &closed) { done(*outcome ? closed : *outcome); });
    };
    queue({creation(file, how.permissions), fill});
}

} // namespace sandpiper::sftp
