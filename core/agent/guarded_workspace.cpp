#include "core/agent/guarded_workspace.h"

#include "core/agent/file_names.h"
#include "core/base/path.h"
#include "core/base/secrets/credential_files.h"
#include "core/base/text.h"
#include "core/permissions/command_paths.h"
#include "core/permissions/grants.h"
#include "core/permissions/rulings.h"
#include "core/workspace/path_rules.h"

#include <algorithm>
#include <climits>

namespace sandpiper {
namespace {

int strictnessOf(const Decision &decision)
{
    return decision.action == Permission::Deny ? 2 : decision.action == Permission::Ask ? 1 : 0;
}

std::string startOfPreview(std::string_view bytes)
{
    constexpr size_t maxPreviewLength = 8 * kibibyte;
    const std::string start(firstBytes(bytes, maxPreviewLength));
    return start + (start.size() == bytes.size() ? "" : "\n(and " + formatSize(bytes.size() - start.size()) + " more)");
}

/// A file that is gone, or that the session may not read, cannot be in a command's output.
bool isOutOfReach(const Result<std::string> &contents)
{
    return failedWith(contents, ErrorKind::NotFound) || failedWith(contents, ErrorKind::Denied);
}

Result<void> checkTypedPath(const std::string &typed)
{
    if (typed.size() >= PATH_MAX || typed.find('\0') != std::string::npos)
        return fail(ErrorKind::Invalid,
                    "A path must contain no NUL and be shorter than " + counted(PATH_MAX, "byte") + ".");
    return {};
}

} // namespace

GuardedWorkspace::GuardedWorkspace(Files &files, Guard *guard, GuardContext context, Call call)
    : m_files(files)
    , m_guard(guard)
    , m_context(std::move(context))
    , m_call(std::move(call))
{}

std::string GuardedWorkspace::whole(const std::string &typed) const
{
    return path::resolve(workDir(), typed);
}

Result<std::string> GuardedWorkspace::stored(const std::string &typed)
{
    return m_findsLookalikes ? withStoredNames(m_files, whole(typed), m_call) : whole(typed);
}

Result<std::string> GuardedWorkspace::followed(const std::string &typed)
{
    const std::string file = SP_TRY(stored(typed));
    return SP_TRY(m_files.followLinks({file}, m_call)).front();
}

Result<void> GuardedWorkspace::loadRules()
{
    if (!m_guard)
        return {};
    m_judge = SP_TRY(m_guard->judge());
    m_grants = m_guard->grantsFor(m_context.session);
    return {};
}

Decision GuardedWorkspace::decide(ToolOperation operation, const std::string &typed) const
{
    return withGrants(decidePath(*m_judge, operation, typed, workDir()), m_grants, *m_judge, operation, whole(typed));
}

Result<Guard::Request> GuardedWorkspace::considerPath(ToolOperation operation, const std::string &typed,
                                                      const std::string &real)
{
    SP_TRY(loadRules());
    Guard::Request request{operation, whole(typed), {Permission::Allow}};
    const bool isLinked = real != request.target;
    for (const std::string &file : isLinked ? std::vector{typed, real} : std::vector{typed}) {
        Decision decision = decide(operation, file);
        // Whether an edit succeeds tells what is in the file.
        if (operation == ToolOperation::Edit && decision.action != Permission::Deny) {
            const Decision reading = decidePath(*m_judge, ToolOperation::Read, file, workDir());
            if (reading.action == Permission::Deny)
                decision = {Permission::Deny, "the rules for read: " + reading.reason};
        }
        if (decision.action == Permission::Ask)
            request.alwaysAllows.push_back(whole(file));
        if (strictnessOf(decision) > strictnessOf(request.decision))
            request.decision = decision;
    }
    if (request.decision.action == Permission::Ask)
        request.rule = patternBehind(request.decision, *m_judge, operation);
    if (isEditInWorkspace(operation, request.target, workDir()) && isEditInWorkspace(operation, real, workDir()))
        request.workspace = workDir();
    if (isLinked)
        request.aside = ". It leads to " + printable(real);
    if (isLinked && request.decision.action == Permission::Deny)
        request.decision.reason += request.aside;
    return request;
}

Result<std::string> GuardedWorkspace::admit(ToolOperation operation, const std::string &typed, std::string_view preview)
{
    SP_TRY(checkTypedPath(typed));
    if (!m_guard)
        return stored(typed);
    std::string real = SP_TRY(followed(typed));
    Guard::Request request = SP_TRY(considerPath(operation, typed, real));
    request.preview = startOfPreview(preview);
    if (request.decision.action == Permission::Ask && !m_mayAsk)
        request.decision = {Permission::Deny, request.decision.reason + ", which needs approval"};
    SP_TRY(m_guard->settle(request, m_context, m_call));
    m_wasApproved = request.decision.action == Permission::Ask;
    if (!m_wasApproved)
        return real;

    // Links and rules can both change while a person is asked.
    Guard::Request again = SP_TRY(considerPath(operation, typed, real));
    if (SP_TRY(followed(typed)) != real)
        again.decision = {Permission::Deny, "a link that was changed while the call waited"};
    if (again.decision.action == Permission::Deny)
        SP_TRY(m_guard->settle(again, m_context, m_call));
    return real;
}

Result<bool> GuardedWorkspace::admitIfAllowed(ToolOperation operation, const std::string &typed,
                                              const std::string &real)
{
    if (!m_guard || !checkTypedPath(typed))
        return checkTypedPath(typed).has_value();
    const Guard::Request request = SP_TRY(considerPath(operation, typed, real));
    return request.decision.action == Permission::Allow && m_guard->settle(request, m_context, m_call);
}

Result<void> GuardedWorkspace::admitGlance(const std::string &typed)
{
    SP_TRY(checkTypedPath(typed));
    if (!m_guard)
        return {};
    const Guard::Request request = SP_TRY(considerPath(ToolOperation::List, typed, SP_TRY(followed(typed))));
    return request.decision.action == Permission::Deny ? m_guard->settle(request, m_context, m_call) : Result<void>();
}

Result<void> GuardedWorkspace::admitRemoval(const std::string &typed)
{
    const std::string preview = "(It would be deleted, with everything in it.)";
    SP_TRY(admit(ToolOperation::Write, typed, preview));
    const std::string top = whole(typed);
    if (!m_guard || SP_TRY(followed(typed)) != top
        || m_files.stat(top, m_call).value_or(FileEntry()).type != FileType::Folder)
        return {};
    std::optional<Guard::Request> question;
    const auto check = [&](const std::string &below, const FileEntry &, const TreeVisitor::Reader &) -> Result<void> {
        const std::string file = path::join(top, below);
        const Decision decision = decide(ToolOperation::Write, file);
        if (decision.action == Permission::Ask && !question)
            question = {ToolOperation::Write, top, decision, {file}, ". It holds " + printable(file), preview};
        if (decision.action != Permission::Deny)
            return {};
        return m_guard->settle({ToolOperation::Write, file, decision}, m_context, m_call);
    };
    SP_TRY(m_files.walk(top, {.visit = check, .reads = readsNothing}, m_call));
    return question && !m_wasApproved ? m_guard->settle(*question, m_context, m_call) : Result<void>();
}

Result<Guard::Request> GuardedWorkspace::considerCommand(const std::string &line)
{
    constexpr ToolOperation execute = ToolOperation::Execute;
    SP_TRY(loadRules());
    const Decision byRules = decideCall(*m_judge, execute, line, workDir());
    Guard::Request request{execute, line, withGrants(byRules, m_grants, *m_judge, execute, line), {line}};
    if (request.decision.action == Permission::Deny)
        return request;
    if (request.decision.action == Permission::Ask) {
        request.rule = patternBehind(request.decision, *m_judge, execute);
        request.prefix = suggestedPrefix(*m_judge, line);
    }

    // The rest depends on what is in the workspace.
    const CommandPaths paths = pathsInCommand(line, workDir());
    std::set<std::string> reached;
    for (const std::string &pattern : paths.wildcards)
        std::ranges::move(expandWildcards(m_files, pattern, m_call), std::inserter(reached, reached.end()));
    for (const std::string &file : paths.doubtful) {
        if (denialOfPaths(*m_judge, {file}, workDir())
            && !failedWith(m_files.stat(whole(file), m_call), ErrorKind::NotFound))
            reached.insert(file);
    }
    std::vector<std::string> named(paths.used.begin(), paths.used.end());
    named.insert(named.end(), paths.written.begin(), paths.written.end());
    const std::vector<std::string> led = SP_TRY(m_files.followLinks(named, m_call));
    for (size_t place = 0; place < named.size(); ++place) {
        if (led[place] != named[place])
            reached.insert(led[place]);
    }
    request.decision = denialOfPaths(*m_judge, reached, workDir()).value_or(request.decision);
    return request;
}

Result<void> GuardedWorkspace::admitCommand(const std::string &line, std::string_view preview)
{
    if (line.find('\0') != std::string::npos)
        return fail(ErrorKind::Invalid, "A command cannot contain a NUL.");
    if (!m_guard)
        return {};
    Guard::Request request = SP_TRY(considerCommand(line));
    request.preview = startOfPreview(preview);
    SP_TRY(m_guard->settle(request, m_context, m_call));
    if (request.decision.action != Permission::Ask)
        return {};
    const Guard::Request again = SP_TRY(considerCommand(line));
    return again.decision.action == Permission::Deny ? m_guard->settle(again, m_context, m_call) : Result<void>();
}

bool GuardedWorkspace::hides(ToolOperation operation, const std::string &file) const
{
    return m_judge && decidePath(*m_judge, operation, file, workDir()).action == Permission::Deny;
}

Result<std::vector<std::string>> GuardedWorkspace::deniedCredentials()
{
    std::vector<std::string> all;
    if (!m_judge || m_judge->ruleset().allowsEverything())
        return all;

    // A command may have run for longer than this call's files were given.
    const Call call = Call{.stop = m_call.stop}.within(10s);
    size_t bytesLeft = mebibyte;
    const auto keep = [&](Result<std::string> contents) -> Result<void> {
        if (isOutOfReach(contents))
            return {};
        bytesLeft -= all.emplace_back(SP_TRY(std::move(contents))).size();
        return {};
    };
    std::vector<std::string> links;
    const auto visit = [&](const std::string &below, const FileEntry &entry,
                           const TreeVisitor::Reader &read) -> Result<void> {
        const std::string file = path::join(workDir(), below);
        if (!isCredentialFile(file) || !hides(ToolOperation::Read, file))
            return {};
        if (entry.type == FileType::Link)
            links.push_back(file);
        return entry.type == FileType::File ? keep(readWholeFile(read, bytesLeft)) : Result<void>();
    };
    const auto enters = [](const std::string &folder) { return !holdsPackages(folder) && !isInGitFolder(folder); };
    Result<void> isComplete;
    const auto missed = [&](const std::string &, const Error &why) {
        if (!isOutOfReach(Failure(why)))
            isComplete = Failure(why);
    };
    const auto reads = [&](const std::string &below, const FileEntry &) {
        const std::string file = path::join(workDir(), below);
        return isCredentialFile(file) && hides(ToolOperation::Read, file);
    };
    SP_TRY(m_files.walk(workDir(),
                        {.visit = visit, .enters = enters, .missed = missed, .reads = reads, .avoids = bulkyFolders()},
                        call));
    SP_TRY(isComplete);
    // An engine does not answer other requests while it sends a tree, so links are followed afterwards.
    for (const std::string &link : links) {
        if (m_files.stat(link, call).value_or(FileEntry()).type == FileType::File)
            SP_TRY(keep(readWholeFile(m_files, link, bytesLeft, call)));
    }
    return all;
}

Result<std::string> GuardedWorkspace::read(const std::string &typed, size_t limit)
{
    return readWholeFile(m_files, SP_TRY(admit(ToolOperation::Read, typed)), limit, m_call);
}

Result<void> GuardedWorkspace::write(const std::string &typed, std::string bytes)
{
    if (typed.ends_with('/'))
        return fail(ErrorKind::Invalid, printable(typed) + " names a folder, not a file.");
    const std::string file = SP_TRY(admit(ToolOperation::Write, typed, bytes));
    SP_TRY(makeFolders(m_files, path::parent(file), m_call));
    return m_files.write(file, Content::of(std::move(bytes)), m_call);
}

Result<void> GuardedWorkspace::edit(const std::string &typed, std::string_view preview, size_t limit,
                                    const Rewrite &rewrite)
{
    const std::string file = SP_TRY(admit(ToolOperation::Edit, typed, preview));
    // Agents edit one file in parallel calls, of which the later would undo the earlier.
    static std::array<std::timed_mutex, 64> mutexes;
    const size_t index = std::hash<std::string>()(m_context.session.id + file) % mutexes.size();
    const auto lock = SP_TRY(lockWithin(mutexes[index], m_call));
    const std::string before = SP_TRY(readWholeFile(m_files, file, limit, m_call));
    return m_files.write(file, Content::of(SP_TRY(rewrite(before))), m_call);
}

Result<Listing> GuardedWorkspace::list(const std::string &typed)
{
    return listBelowAdmitted(whole(typed), SP_TRY(admit(ToolOperation::List, typed)));
}

Result<Listing> GuardedWorkspace::listBelowAdmitted(const std::string &folder, const std::string &real)
{
    Listing listing = SP_TRY(m_files.list(real, m_call));
    const std::set<std::string> ways = {folder, real};
    std::erase_if(listing.entries, [&](const FileEntry &entry) {
        return std::ranges::any_of(
            ways, [&](const std::string &way) { return hides(ToolOperation::List, path::join(way, entry.name)); });
    });
    std::ranges::sort(listing.entries, {}, [](const FileEntry &entry) {
        return std::pair(entry.type != FileType::Folder, std::string_view(entry.name));
    });
    return listing;
}

/// Grepping one file counts as reading it.
Result<void> GuardedWorkspace::admitReadingByGrep(const std::string &typed, const std::string &real)
{
    if (!m_guard)
        return {};
    const Permission reading = SP_TRY(considerPath(ToolOperation::Read, typed, real)).decision.action;
    if (reading == Permission::Allow || (reading == Permission::Ask && m_wasApproved)
        || m_files.stat(real, m_call).value_or(FileEntry()).type != FileType::File)
        return {};
    SP_TRY(admit(ToolOperation::Read, typed));
    return {};
}

Result<GuardedWorkspace::Found> GuardedWorkspace::search(const std::string &typed, FileQuery query, bool skipsHidden,
                                                         std::optional<Milliseconds> maxDuration)
{
    const ToolOperation operation = query.text.empty() ? ToolOperation::Glob : ToolOperation::Grep;
    const std::string root = SP_TRY(admit(operation, typed));
    if (operation == ToolOperation::Grep)
        SP_TRY(admitReadingByGrep(typed, root));
    const std::string shownRoot = whole(typed);
    const std::set<std::string> ways = {root, shownRoot};
    const auto isDenied = [&](const std::string &below) {
        return std::ranges::any_of(ways, [&](const std::string &way) {
            const std::string file = path::resolve(way, below);
            return hides(operation, file) || (operation == ToolOperation::Grep && hides(ToolOperation::Read, file));
        });
    };
    const auto isHidden = [skipsHidden](const std::string &below) {
        return skipsHidden && (below.starts_with('.') || contains(below, "/."));
    };
    const auto needsApproval = [&](const std::string &below) {
        return std::ranges::any_of(ways, [&](const std::string &way) {
            const auto asks = [&](ToolOperation one) {
                return decide(one, path::resolve(way, below)).action == Permission::Ask;
            };
            return asks(ToolOperation::Grep) || asks(ToolOperation::Read);
        });
    };
    const bool showsLinesUnasked = m_judge && operation == ToolOperation::Grep && !m_wasApproved;
    std::set<std::string> withheld;
    query.skips = [&](const std::string &below, FileType type) {
        if (isHidden(below) || type == FileType::Folder)
            return isHidden(below);
        if (type != FileType::File || isDenied(below))
            return true;
        if (showsLinesUnasked && needsApproval(below))
            withheld.insert(below);
        return withheld.contains(below);
    };
    query.findsFolders = false;
    if (m_findsLookalikes)
        query.glob = globForEitherForm(query.glob);

    Found found;
    const auto take = [&](FileMatch match) -> Result<void> {
        match.file = path::resolve(shownRoot, match.file);
        found.matches.push_back(std::move(match));
        return {};
    };
    const Result<FileSearchReport> report =
        searchFiles(m_files, root, query, take, maxDuration ? m_call.within(*maxDuration) : m_call);
    const bool ranOutOfTime = maxDuration && failedWith(report, ErrorKind::TimedOut);
    found.report = ranOutOfTime ? FileSearchReport{found.matches.size(), true} : SP_TRY(report);
    for (const std::string &below : withheld)
        found.report.notSearched.push_back({below, "Reading it needs approval."});
    std::erase_if(found.report.notSearched, [&](const Omission &one) { return isDenied(one.file); });
    std::ranges::stable_sort(found.matches, {}, &FileMatch::file);
    return found;
}

Result<void> makeFolders(Files &files, const std::string &folder, const Call &call)
{
    const Result<FileEntry> present = files.stat(folder, call);
    if (present)
        return present->type == FileType::Folder ? Result<void>() : notAFolder(folder);
    if (!failedWith(present, ErrorKind::NotFound) || folder == "/")
        return Failure(present.error());
    if (std::cmp_greater(std::ranges::count(folder, '/'), maxFolderDepth))
        return tooDeep();
    SP_TRY(makeFolders(files, path::parent(folder), call));
    // Another call may be making it too.
    const Result<void> made = files.edit({FileEdit::MakeFolder, folder}, call);
    return !made && files.stat(folder, call) ? Result<void>() : made;
}

} // namespace sandpiper
