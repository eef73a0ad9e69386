#include "core/run/program_finder.h"

#include "core/backends/common/workspace_rules.h"
#include "core/base/path.h"
#include "core/base/secrets/credential_files.h"
#include "core/base/system/child_process.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <unistd.h>

namespace sandpiper::run {
namespace {

bool belongsToSystem(const std::string &file)
{
    return std::ranges::any_of(std::array{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives"},
                               [&file](const char *folder) { return path::isWithin(file, folder); });
}

bool isRunnable(const std::string &file)
{
    std::error_code ignored;
    return std::filesystem::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0;
}

/// Returns the file, and each place that it leads to as a link.
std::vector<std::string> chainOfLinks(const std::string &file)
{
    constexpr size_t maxLinks = 40;
    std::vector<std::string> chain = {file};
    for (std::error_code isNoLink; chain.size() < maxLinks;) {
        const std::string target = std::filesystem::read_symlink(chain.back(), isNoLink);
        if (isNoLink)
            break;
        // A link to a folder changes where ".." leads.
        const std::string folder = path::parent(chain.back());
        chain.push_back(path::resolve(target.starts_with("..") ? realPath(folder).value_or(folder) : folder, target));
    }
    return chain;
}

std::string firstLineOf(const std::string &file)
{
    std::array<char, 256> start{};
    std::ifstream(file).getline(start.data(), start.size());
    return start.data();
}

/// The rest of a prefix, such as etc/npmrc or pip.conf, is settings, and may hold a registry's password.
std::vector<std::string> codeInPrefix(const std::string &prefix)
{
    const std::string real = realPath(prefix).value_or(prefix);
    std::vector<std::string> parts;
    for (const char *name : {"bin", "include", "lib", "lib64", "libexec", "pyvenv.cfg"}) {
        if (std::string part = path::join(prefix, name); path::isWithin(realPath(part).value_or("/"), real))
            parts.push_back(std::move(part));
    }
    return parts;
}

} // namespace

ProgramFinder::ProgramFinder(HostContext context, std::string folder, std::string project)
    : m_context(std::move(context))
    , m_folder(std::move(folder))
    , m_project(std::move(project))
{}

Result<std::string> ProgramFinder::add(const std::string &program, const Call &call)
{
    const bool isPath = contains(program, "/");
    const std::string found = isPath ? path::resolve(m_folder, m_context.environment.expandHome(program))
                                     : m_context.environment.findProgram(program).value_or("");
    if (!isRunnable(found))
        return fail(ErrorKind::NotFound, "There is no program “" + printable(program) + "” on this computer.", {},
                    isPath ? "Check its path, and that it is executable." : "Install it, or add its folder to PATH.");
    std::string entry = SP_TRY(addFile(SP_TRY(pastShim(found, call)), call));
    // A container has its image's system, where the program may be in another folder.
    if (belongsToSystem(entry))
        return isPath || !belongsToSystem(found) ? entry : program;
    if (!isPath && path::name(entry) == program && std::ranges::count(m_searchPath, path::parent(entry)) == 0)
        m_searchPath.push_back(path::parent(entry));
    return entry;
}

/// pyenv, asdf, mise and their like put a stand-in on PATH, which needs the whole version manager. So that is asked
/// which program the stand-in would run.
Result<std::string> ProgramFinder::pastShim(const std::string &file, const Call &call) const
{
    if (path::name(path::parent(file)) != "shims" || path::isWithin(file, m_project))
        return file;
    const std::string root = path::parent(path::parent(file));
    const std::string name = path::name(root).substr(path::name(root).starts_with('.') ? 1 : 0);
    const std::string beside = root + "/bin/" + name;
    const std::string manager = isRunnable(beside) ? beside : m_context.environment.findProgram(name).value_or("");
    if (manager.empty())
        return file;
    const ProgramOutput answer = SP_TRY(
        runForOutput({"/bin/sh", "-c", R"(cd "$1" && exec "$2" which "$3")", "sh", m_folder, manager, path::name(file)},
                     {}, m_context.environment, call.within(20s)));
    const std::string chosen(trimmed(answer.output));
    if (answer.exitCode != 0 || !chosen.starts_with('/') || !isRunnable(chosen))
        return fail(ErrorKind::NotFound,
                    printable(name) + " has no " + printable(path::name(file)) + " for this folder.",
                    std::string(trimmed(answer.errors)));
    return path::resolve("/", chosen);
}

std::vector<std::string> ProgramFinder::installationOf(const std::string &file) const
{
    // Many programs share these prefixes, with everything else that the user keeps there.
    const std::string home = m_context.environment.home();
    const auto isShared = [&](const std::string &prefix) {
        return path::isWithin(home, prefix) || prefix == home + "/.local" || path::isWithin(m_project, prefix);
    };
    for (std::string folder = path::parent(file); !isShared(folder); folder = path::parent(folder)) {
        if (fileExists(folder + "/pyvenv.cfg"))
            return codeInPrefix(folder);
    }
    const std::string prefix = path::parent(path::parent(file));
    if (path::name(path::parent(file)) == "bin" && !isShared(prefix) && fileExists(prefix + "/lib")
        && !contains(file, "/node_modules/"))
        return codeInPrefix(prefix);
    // Packages find each other anywhere in the outermost such folder.
    for (const std::string packages : {"/node_modules/", "/site-packages/"}) {
        if (const size_t at = file.find(packages); at != std::string::npos)
            return {file.substr(0, at + packages.size() - 1)};
    }
    return {};
}

Result<std::string> ProgramFinder::addFile(const std::string &file, const Call &call)
{
    if (const auto [known, isNew] = m_entries.try_emplace(file, file); !isNew)
        return known->second;
    const std::string real = SP_TRY(realPath(file));
    if (!isRunnable(real) || isCredentialFile(real))
        return fail(ErrorKind::Invalid, printable(file) + " is not a program.");

    // A program finds its libraries from where it is, so it is started from inside its installation.
    std::string entry;
    const std::vector<std::string> chain = chainOfLinks(file);
    for (const std::string &step : chain) {
        const std::vector<std::string> parts =
            belongsToSystem(step) ? std::vector<std::string>() : installationOf(step);
        for (const std::string &part : parts)
            SP_TRY(mount(part));
        // A link that is inside the sandbox needs the place that it leads to.
        if (!entry.empty() && parts.empty() && !belongsToSystem(step))
            SP_TRY(mount(step));
        if (entry.empty() && (!parts.empty() || belongsToSystem(step)))
            entry = step;
    }
    const bool standsAlone = entry.empty();
    if (standsAlone)
        SP_TRY(mount(entry = file));
    m_entries[file] = entry;

    // A script whose interpreter has a long path starts it through the shell, where the first line does not show it.
    const std::string prefix = path::parent(path::parent(entry));
    if (!firstLineOf(real).starts_with("#!"))
        return (standsAlone ? addLibrariesOf(real, call) : Result<void>()).map([&entry] { return entry; });
    if (fileExists(prefix + "/pyvenv.cfg") && isRunnable(prefix + "/bin/python"))
        SP_TRY(addFile(prefix + "/bin/python", call));
    if (standsAlone && contains(firstLineOf(real), "python"))
        SP_TRY(addUserPackages());
    SP_TRY(addInterpreterOf(real, call));
    return entry;
}

Result<void> ProgramFinder::addInterpreterOf(const std::string &script, const Call &call)
{
    static const RE2 throughEnv(R"(^#!\s*\S*/env(?:\s+(?:-\S+|\w+=\S*))*\s+(\S+))", RE2::Latin1);
    static const RE2 direct(R"(^#!\s*(/\S+))", RE2::Latin1);
    const std::string line = firstLineOf(script);
    std::string interpreter;
    if (RE2::PartialMatch(line, throughEnv, &interpreter)) {
        // An image may have an interpreter that this computer lacks.
        const Result<std::string> added = add(interpreter, call);
        return added || failedWith(added, ErrorKind::NotFound) ? Result<void>() : Failure(added.error());
    }
    if (!RE2::PartialMatch(line, direct, &interpreter) || !isRunnable(interpreter))
        return {};
    interpreter = path::resolve("/", interpreter);
    return SP_TRY(addFile(interpreter, call)) == interpreter ? Result<void>() : mount(interpreter);
}

Result<void> ProgramFinder::addLibrariesOf(const std::string &file, const Call &call)
{
    const std::optional<std::string> ldd = m_context.environment.findProgram("ldd");
    if (!ldd || path::isWithin(file, m_project))
        return {};
    static const RE2 library(R"((?m)(/.*) \(0x\w+\)$)", RE2::Latin1);
    const std::string listing = SP_TRY(runForOutput({*ldd, file}, {}, m_context.environment, call.within(20s))).output;
    re2::StringPiece rest(listing);
    std::set<std::string> folders;
    for (std::string found; RE2::FindAndConsume(&rest, library, &found);) {
        found =
            path::resolve("/", found.substr(found.rfind(" => ") == std::string::npos ? 0 : found.rfind(" => ") + 4));
        if (belongsToSystem(found))
            continue;
        SP_TRY(mount(found));
        folders.insert(path::parent(found));
    }
    for (const std::string &folder : folders) {
        std::string &list = m_environment["LD_LIBRARY_PATH"];
        list += (list.empty() ? "" : ":") + folder;
    }
    return {};
}

/// This is where `pip install --user` puts what a script in ~/.local/bin imports.
Result<void> ProgramFinder::addUserPackages()
{
    const std::string base = m_context.environment.home() + "/.local";
    for (const std::string &name : namesIn(base + "/lib", SIZE_MAX).value_or(std::vector<std::string>())) {
        if (!name.starts_with("python3"))
            continue;
        SP_TRY(mount(base + "/lib/" + name));
        m_environment["PYTHONUSERBASE"] = base;
    }
    return {};
}

Result<void> ProgramFinder::mount(const std::string &place)
{
    Result<std::string> source = checkMountSource(place, m_context);
    if (failedWith(source, ErrorKind::Denied))
        return fail(ErrorKind::Denied, "The program needs " + printable(place) + ", which no sandbox may see.", {},
                    "Install the program somewhere else.");
    if (printable(place + source.value_or("")) != place + source.value_or(""))
        return fail(ErrorKind::Invalid, "The path " + printable(place) + " must be UTF-8 without control characters.");
    m_sources[place] = SP_TRY(std::move(source));
    return {};
}

std::vector<ProfileMount> ProgramFinder::mounts() const
{
    std::vector<ProfileMount> outermost;
    for (const auto &[target, source] : m_sources) {
        const auto covers = [&place = target](const ProfileMount &mount) {
            return path::isWithin(place, mount.target);
        };
        if (std::ranges::none_of(outermost, covers))
            outermost.push_back({source, target});
    }
    return outermost;
}

} // namespace sandpiper::run
