#include "core/run/editor.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/gate/session_workspace.h"

#include <algorithm>

namespace sandpiper::run {
namespace {

/// Editors run tasks, git, language servers, linters and test discovery as soon as a folder opens.
bool mayRunInEditor(Risk risk)
{
    return risk != Risk::Ci && risk != Risk::Executable && risk != Risk::GitRef;
}

} // namespace

Result<void> checkOpensInEditor(const SessionHandle &session)
{
    if (!session.host().isThisComputer() || session.info().workDirOnHost.empty())
        return fail(ErrorKind::Unsupported,
                    "The files of " + session.info().address()
                        + " are not a folder on this computer, so your editor cannot open them.",
                    {}, "Edit them under Files in the window, or download them.");
    // What the editor saves changes the session.
    return session.host().checkWritable();
}

Result<EditorTarget> findForEditor(const std::shared_ptr<SessionHandle> &session, const std::string &file,
                                   const Call &call)
{
    SP_TRY(checkOpensInEditor(*session));
    const SessionInfo &info = session->info();
    const std::string inside = path::resolve(info.workDir, file);
    const std::string root = SP_TRY(realPath(info.workDirOnHost));
    const Result<std::string> real = path::isWithin(inside, info.workDir)
                                         ? realPath(path::resolve(root, path::relative(inside, info.workDir)))
                                         : "/";
    if (!real)
        return failOnFile(real.error().kind, inside, "does not exist.");
    if (!path::isWithin(*real, root))
        return failOnFile(ErrorKind::Denied, inside,
                          "is not in the work directory, or is a link that leads out of it.");

    EditorTarget target{*real};
    const Result<Comparison> comparison =
        workspaceOf(session).compare({Version::First}, {Version::Present}, Depth::Quick, call);
    SP_TRY(call.check());
    if (!comparison) {
        target.warnings.push_back("Sandpiper cannot tell what has changed. " + comparison.error().message);
        return target;
    }
    for (const Change &change : comparison->changes) {
        if (const auto risk = std::ranges::find_if(change.risks, mayRunInEditor);
            change.after && risk != change.risks.end())
            target.warnings.push_back(printable(change.after->file) + " (" + std::string(labelOf(*risk)) + ")");
    }
    return target;
}

Result<std::vector<std::string>> editorCommandFor(const std::string &path, EditorPlace place,
                                                  const Environment &environment)
{
    const auto throughShell = [&path](const std::string &command) {
        return std::vector<std::string>{"/bin/sh", "-c", command + R"( "$1")", "sh", path};
    };
    const std::string visual = environment.get("VISUAL");
    const std::vector<std::string> needTerminal = split("vi vim nvim nano pico micro hx kak joe editor", ' ');
    if (!trimmed(visual).empty()
        && (place == EditorPlace::Terminal
            || std::ranges::count(needTerminal, path::name(split(visual, ' ').front())) == 0))
        return throughShell(visual);
    if (place == EditorPlace::Terminal && !trimmed(environment.get("EDITOR")).empty())
        return throughShell(environment.get("EDITOR"));
    // The desktop's own opener is not among these, because it would run some kinds of file.
    for (const char *name : {"code", "cursor", "codium", "zed", "subl", "kate", "gnome-text-editor", "gedit"}) {
        if (const std::optional<std::string> program = environment.findProgram(name))
            return std::vector{*program, path};
    }
    return fail(ErrorKind::NotFound, "No editor was found.", {},
                "Set the variable VISUAL to your editor's command, such as “code”.");
}

} // namespace sandpiper::run
