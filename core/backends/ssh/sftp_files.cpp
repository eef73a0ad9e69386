#include "core/backends/ssh/sftp_files.h"

#include "core/backends/shell/shell_batch.h"
#include "core/backends/shell/shell_tree.h"
#include "core/backends/ssh/sftp_batch.h"
#include "core/backends/ssh/sftp_tree.h"
#include "core/base/path.h"
#include "core/base/text.h"

namespace sandpiper::ssh_host {

SftpFiles::SftpFiles(Machine &machine, std::string root)
    : m_machine(machine)
    , m_pool(machine.sftp())
    , m_commands(machine.link())
    , m_root(std::move(root))
{}

Result<Listing> SftpFiles::list(const std::string &folder, const Call &call)
{
    return m_pool.use(call, [&](sftp::Channel &channel) -> Result<Listing> {
        const std::string real = m_root == "/" ? folder : SP_TRY(resolve(channel, folder, call));
        Result<Listing> listing = sftp::list(channel, real, call);
        // SFTP has one error code for a missing path and for one that is not a folder.
        if (failedWith(listing, ErrorKind::NotFound) && sftp::stat(channel, real, call))
            return notAFolder(folder);
        return listing;
    });
}

Result<FileEntry> SftpFiles::stat(const std::string &file, const Call &call)
{
    FileEntry entry = SP_TRY(m_pool.use(call, [&](sftp::Channel &channel) { return find(channel, file, call); })).entry;
    entry.name = path::name(file);
    return entry;
}

Result<void> SftpFiles::read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call)
{
    return readFrom(file, 0, limit, sink, call);
}

Result<void> SftpFiles::readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit,
                                 const ByteSink &sink, const Call &call)
{
    return m_pool.use(call, [&](sftp::Channel &channel) -> Result<void> {
        // Opening a pipe would hold the server up until something wrote to it.
        const Found found = SP_TRY(find(channel, file, call));
        if (found.entry.type != FileType::File)
            return notARegularFile(file, found.entry.type);
        return sftp::read(channel, found.file, found.entry.size.value_or(0), offset, limit, sink, call);
    });
}

Result<void> SftpFiles::write(const std::string &file, const Content &content, const Call &call)
{
    std::string draft;
    Result<void> outcome = m_pool.use(call, [&](sftp::Channel &channel) -> Result<void> {
        const std::string real = SP_TRY(resolve(channel, file, call));
        const sftp::NewFile how = SP_TRY(planDraft(channel, real, content.executable, call));
        draft = path::join(path::parent(real), ".sandpiper-" + randomHex(12));
        const Result<void> created = sftp::create(channel, draft, how, content, call);
        if (failedWith(created, ErrorKind::NotFound))
            return fail(ErrorKind::Denied, "Cannot create a file in " + printable(path::parent(real)) + ".");
        SP_TRY(created);
        return sftp::carryOut(channel, sftp::renaming(channel, draft, real), call);
    });
    if (!outcome && !draft.empty() && !m_pool.discard({draft}))
        outcome.error().remedy = "The partial upload was left as " + printable(draft) + ".";
    return outcome;
}

Result<void> SftpFiles::edit(const FileEdit &change, const Call &call)
{
    if (change.kind == FileEdit::RemoveTree)
        return removeOneByOne(change.file, call);
    return m_pool.use(call, [&](sftp::Channel &channel) { return editOn(channel, change, call); });
}

Result<void> SftpFiles::walk(const std::string &root, const TreeVisitor &visitor, const Call &call)
{
    const std::string real = SP_TRY(confined(root, call));
    if (SP_TRY(m_machine.facts(call)).shellSeesFiles) {
        Result<TreeListing> listing = listTree(m_shell, real, visitor, call);
        if (!failedWith(listing, ErrorKind::Unsupported))
            return visitListing(*this, real, SP_TRY(std::move(listing)), tarReaderOf(m_shell, real), visitor, call);
    }
    Result<TreeListing> listing = listByLevels(real, std::bind_front(listBySftp, std::ref(m_pool), call), visitor);
    if (failedWith(listing, ErrorKind::NotFound) && stat(root, call))
        return notAFolder(root);
    return visitListing(*this, real, SP_TRY(std::move(listing)), sftpReaderOf(m_pool, real), visitor, call);
}

Result<BatchFailures> SftpFiles::apply(const std::string &root, FileBatch batch, const Call &call)
{
    BatchRun run(SP_TRY(confined(root, call)), std::move(batch), call);
    // An agent may be writing in a workspace, and could steer a tar that unpacks there with this account's rights.
    const bool isWorkspace = m_root != "/";
    if (isWorkspace || !SP_TRY(m_machine.facts(call)).shellSeesFiles || !SP_TRY(applyByShell(m_shell, run))) {
        const bool isNew = SP_TRY(run.makeRoot(*this));
        run.hasRoot = true;
        const auto owner = isWorkspace ? SP_TRY(stat(run.root, run.call)).owner : std::nullopt;
        SP_TRY(applyBySftp(m_pool, run, isNew, owner));
    }
    return run.finishOneByOne(*this);
}

Result<std::string> SftpFiles::confined(const std::string &file, const Call &call) const
{
    if (m_root == "/")
        return file;
    return m_pool.use(call, [&](sftp::Channel &channel) { return resolve(channel, file, call); });
}

/// SFTP has no codes for a name that is taken or a folder that is not empty, so those are looked for first.
Result<void> SftpFiles::editOn(sftp::Channel &channel, const FileEdit &change, const Call &call) const
{
    const Slot slot = SP_TRY(slotOf(channel, change.file, call));
    const bool makes = change.kind == FileEdit::MakeFolder || change.kind == FileEdit::MakeLink;
    if (makes == slot.type.has_value())
        return makes ? alreadyExists(change.file) : noSuchFile(change.file);

    switch (change.kind) {
    case FileEdit::MakeFolder:
        SP_TRY(sftp::carryOut(channel, sftp::folderCreation(slot.file), call));
        if (m_root != "/" && slot.foldersOwner)
            ignoreFailure(sftp::carryOut(channel, sftp::ownerChange(slot.file, *slot.foldersOwner), call));
        return {};
    case FileEdit::MakeLink:
        return sftp::carryOut(channel, sftp::linkCreation(slot.file, change.other), call);
    case FileEdit::Rename: {
        const Slot other = SP_TRY(slotOf(channel, change.other, call));
        return other.type ? alreadyExists(change.other)
                          : sftp::carryOut(channel, sftp::renaming(channel, slot.file, other.file), call);
    }
    case FileEdit::SetMode:
        if (slot.type == FileType::Link)
            return linkHasNoMode(change.file);
        return sftp::carryOut(channel, sftp::modeChange(slot.file, change.permissions), call);
    default:
        if (slot.type != FileType::Folder)
            return sftp::carryOut(channel, sftp::removal(slot.file), call);
        if (!SP_TRY(sftp::list(channel, slot.file, call)).entries.empty())
            return notEmpty(change.file);
        return sftp::carryOut(channel, sftp::folderRemoval(slot.file), call);
    }
}

Result<SftpFiles::Slot> SftpFiles::slotOf(sftp::Channel &channel, const std::string &file, const Call &call) const
{
    const Found folder = SP_TRY(find(channel, path::parent(file), call));
    Slot slot{path::join(folder.file, path::name(file)), std::nullopt, folder.entry.owner};
    const Result<FileEntry> entry = sftp::linkStat(channel, slot.file, call);
    if (!failedWith(entry, ErrorKind::NotFound))
        slot.type = SP_TRY(entry).type;
    return slot;
}

Result<std::string> SftpFiles::resolve(sftp::Channel &channel, const std::string &file, const Call &call) const
{
    Result<std::string> resolved = sftp::realPath(channel, file, call);
    if (failedWith(resolved, ErrorKind::NotFound))
        resolved = path::join(SP_TRY(sftp::realPath(channel, path::parent(file), call)), path::name(file));
    if (resolved && !path::isWithin(*resolved, m_root))
        return leadsOutOfWorkspace(file);
    return resolved;
}

Result<SftpFiles::Found> SftpFiles::find(sftp::Channel &channel, const std::string &file, const Call &call) const
{
    const std::string real = m_root == "/" ? file : SP_TRY(resolve(channel, file, call));
    const FileEntry entry = SP_TRY(sftp::stat(channel, real, call));
    return Found{real, entry};
}

Result<sftp::NewFile> SftpFiles::planDraft(sftp::Channel &channel, const std::string &file, bool executable,
                                           const Call &call) const
{
    const Result<FileEntry> old = sftp::stat(channel, file, call);
    if (old && old->type != FileType::File)
        return notARegularFile(file, old->type);
    if (old)
        return sftp::NewFile{.exactPermissions = old->permissions.value_or(0600) & 0777, .owner = old->owner};
    if (!failedWith(old, ErrorKind::NotFound))
        return Failure(old.error());

    // Whoever works in a workspace must be able to change what root puts there.
    const FileEntry folder = SP_TRY(sftp::stat(channel, path::parent(file), call));
    return sftp::NewFile{.permissions = executable ? 0777U : 0666U,
                         .owner = m_root == "/" ? std::nullopt : folder.owner,
                         .ownerIsOptional = true};
}

} // namespace sandpiper::ssh_host
