#include "core/policy/runtime_store.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

namespace sandpiper {
namespace {

constexpr int runtimesVersion = 1;
constexpr size_t maxPackages = 200;
constexpr std::string_view builtInRuntimes =
#include "built_in_runtimes.inc"
    ;

struct Installer
{
    const char *key;
    std::vector<std::string> Runtime::*packages;
    const char *pattern;
    const char *example;
};

constexpr std::array<Installer, 3> installers = {{
    // To apt, a final dash means "remove".
    {"system", &Runtime::system, R"([[:alnum:]]([\w+.-]*[\w+])?(=[\w.+:~-]*\w)?)", "jq or jq=1.6-2"},
    {"pip", &Runtime::pip, R"([[:alnum:]][\w.-]*(\[[\w,.-]+\])?(,?([=<>~!]=|[<>])[\w.*+!-]+)*)",
     "httpx or httpx[http2]>=0.27"},
    {"npm", &Runtime::npm, R"((@[[:alnum:]][\w.-]*/)?[[:alnum:]][\w.-]*(@[\^~]?\w[\w.-]*)?)", "vite or @types/node@20"},
}};

Result<Runtime> readRuntime(FieldReader fields)
{
    Runtime runtime{lowercase(fields.text("name")), fields.text("description"), fields.text("base")};
    for (const Installer &installer : installers) {
        for (const Json &package : fields.list(installer.key)) {
            if (!package.is_string())
                return fields.refuse(fmt::format("each item of “{}” must be text", installer.key));
            (runtime.*installer.packages).emplace_back(trimmed(package.get<std::string>()));
        }
    }
    SP_TRY(fields.finish());
    if (const Result<void> checked = checkRuntime(runtime); !checked) {
        std::string clause = checked.error().message;
        clause.pop_back();
        return fields.refuse(lowercase(clause.substr(0, 1)) + clause.substr(1));
    }
    return runtime;
}

Result<std::vector<Runtime>> readRuntimes(const Json &document, const std::string &file)
{
    FieldReader top(document, file);
    top.skip("version");
    std::vector<Runtime> runtimes;
    for (const Json &entry : top.list("runtimes")) {
        const FieldReader fields(entry, fmt::format("{}, runtime {}", file, runtimes.size() + 1));
        Runtime runtime = SP_TRY(readRuntime(fields));
        if (std::ranges::count(runtimes, runtime.name, &Runtime::name) > 0)
            return fields.refuse("the name “" + runtime.name + "” is used twice");
        runtimes.push_back(std::move(runtime));
    }
    SP_TRY(top.finish());
    return runtimes;
}

Json runtimeAsJson(const Runtime &runtime)
{
    Json entry = {{"name", runtime.name}, {"description", runtime.description}, {"base", runtime.base}};
    for (const Installer &installer : installers)
        entry[installer.key] = runtime.*installer.packages;
    return entry;
}

} // namespace

RuntimeStore::RuntimeStore(const std::string &settingsFolder)
    : m_file(path::join(settingsFolder, "runtimes.json"))
{}

Result<std::vector<RuntimeStore::Entry>> RuntimeStore::list() const
{
    static const std::vector<Runtime> builtIn =
        readRuntimes(Json::parse(builtInRuntimes), "the built-in runtimes").value();
    std::vector<Entry> entries;
    std::ranges::transform(builtIn, std::back_inserter(entries), [](const Runtime &one) { return Entry{one, true}; });
    for (const Runtime &own : SP_TRY(readRuntimes(SP_TRY(readDocumentIfAny(m_file, runtimesVersion)), m_file))) {
        const auto replaced = std::ranges::find(builtIn, own.name, &Runtime::name);
        if (replaced == builtIn.end())
            entries.push_back({own, false, true});
        else
            entries.at(replaced - builtIn.begin()) = {own, true, true};
    }
    return entries;
}

Result<Runtime> RuntimeStore::load(std::string_view name) const
{
    for (const Entry &entry : SP_TRY(list())) {
        if (entry.runtime.name == lowercase(trimmed(name)))
            return entry.runtime;
    }
    return fail(ErrorKind::NotFound, "There is no runtime named “" + printable(name) + "”.", {},
                "“sandpiperctl runtime ls” lists them.");
}

Result<void> RuntimeStore::save(Runtime runtime, const std::optional<Runtime> &seen, const Call &call) const
{
    runtime.name = lowercase(trimmed(runtime.name));
    SP_TRY(checkRuntime(runtime));
    const auto put = [&](std::vector<Runtime> &own) -> Result<void> {
        if (const Result<Runtime> stored = load(runtime.name); stored && *stored != seen)
            return fail(ErrorKind::Conflict, seen ? "The runtime has changed since it was read, so nothing was saved."
                                                  : "There is already a runtime named “" + runtime.name + "”.");
        const auto place = std::ranges::find(own, runtime.name, &Runtime::name);
        (place == own.end() ? own.emplace_back() : *place) = runtime;
        return {};
    };
    return edit(put, call);
}

Result<void> RuntimeStore::remove(const std::string &name, const Call &call) const
{
    const auto erase = [&name](std::vector<Runtime> &own) -> Result<void> {
        if (std::erase_if(own, [&name](const Runtime &one) { return one.name == lowercase(trimmed(name)); }) == 0)
            return fail(ErrorKind::NotFound, "You have no runtime of your own named “" + printable(name) + "”.");
        return {};
    };
    return edit(erase, call);
}

Result<void> RuntimeStore::edit(const std::function<Result<void>(std::vector<Runtime> &)> &change,
                                const Call &call) const
{
    const auto rewrite = [&](Json &document) -> Result<void> {
        std::vector<Runtime> own = SP_TRY(readRuntimes(document, m_file));
        SP_TRY(change(own));
        document = {{"runtimes", Json::array()}};
        std::ranges::transform(own, std::back_inserter(document["runtimes"]), runtimeAsJson);
        return {};
    };
    return editDocument(m_file, runtimesVersion, rewrite, call);
}

Result<void> checkRuntime(const Runtime &runtime)
{
    if (!RE2::FullMatch(runtime.name, "[a-z0-9][a-z0-9_.-]{0,62}"))
        return fail(ErrorKind::Invalid,
                    "A runtime's name can have up to 63 letters, digits, dots, dashes and underscores.");
    if (!isUtf8(runtime.description) || !RE2::FullMatch(runtime.description, ".{0,300}"))
        return fail(ErrorKind::Invalid, "A description must be one line of at most 300 characters.");
    SP_TRY(checkImageName(runtime.base));
    if (runtime.packages().size() > maxPackages)
        return fail(ErrorKind::TooLarge, "A runtime can have at most " + counted(maxPackages, "package") + ".");
    for (const Installer &installer : installers) {
        const RE2 pattern(installer.pattern);
        for (const std::string &package : runtime.*installer.packages) {
            if (!RE2::FullMatch(package, pattern))
                return fail(ErrorKind::Invalid, fmt::format("“{}” is not the name of a package for {}, such as {}.",
                                                            printable(package), installer.key, installer.example));
        }
    }
    return {};
}

Result<void> checkImageName(const std::string &image)
{
    static const RE2 reference(R"(([[:alnum:]][[:alnum:].-]*(:\d+)?/)?[a-z0-9][a-z0-9._-]*(/[a-z0-9][a-z0-9._-]*)*)"
                               R"((:\w[\w.-]{0,127})?(@sha256:[0-9a-f]{64})?)");
    if (image.empty())
        return fail(ErrorKind::Invalid, "An image must be named, such as python:3.12-slim.");
    if (image.size() > 512 || !RE2::FullMatch(image, reference))
        return fail(ErrorKind::Invalid,
                    "“" + printable(image) + "” is not the name of an image, such as python:3.12-slim.");
    return {};
}

} // namespace sandpiper
